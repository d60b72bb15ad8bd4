// What the tests share: the folders that the build scripts fill, and Chromium.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BUILT = join(ROOT, "target/web");

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "hachure-"));
  after(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Chromium, drawing WebGL in software. It is the one that `CHROMIUM` names, or else the one on the path. */
export async function launch() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  const args = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic"];
  const browser = await chromium.launch({ executablePath, args });
  after(() => browser.close());
  return browser;
}
