// The entry point for Node.js, whose `fetch` cannot read files.

import { readFile } from "node:fs/promises";
import { type Compiler, load as loadAnywhere, type Wasm } from "./index.js";

export * from "./index.js";

export async function load(wasm: Wasm = new URL("hachure.wasm", import.meta.url)): Promise<Compiler> {
  const isFile = wasm instanceof URL ? wasm.protocol === "file:" : typeof wasm === "string" && !/^https?:/.test(wasm);
  return loadAnywhere(isFile ? await readFile(wasm as string | URL) : wasm);
}
