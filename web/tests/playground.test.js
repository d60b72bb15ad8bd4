// The playground, in Chromium. It leaves screenshots in target/web/screenshots.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { deflateSync } from "node:zlib";
import { BUILT, launch } from "./support.js";

const SITE = join(BUILT, "playground");
const HOME = "http://localhost/";
const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);
const [RED, GREEN, BLUE, BLACK] = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [0, 0, 0, 255]];
const browser = await launch();

const shadertoy = (colour) => `void mainImage(out vec4 c, vec2 p) { vec2 uv = p / iResolution.xy; c = ${colour}; }`;
const linkTo = (fields) => `${HOME}#v1=${deflateSync(JSON.stringify(fields)).toString("base64url")}`;

/** A new visitor's page. The test fails if it asks any other host for anything, or logs an error. */
async function visit(context, { address = HOME, ...options } = {}) {
  const permissions = ["clipboard-read", "clipboard-write"];
  const visitor = await browser.newContext({ viewport: { width: 1280, height: 800 }, reducedMotion: "reduce", permissions, ...options });
  const [page, faults] = [await visitor.newPage(), []];
  page.setDefaultTimeout(PATIENCE_MS);
  await visitor.route(/^http/, (route) => {
    const { origin, pathname } = new URL(route.request().url());
    if (`${origin}/` === HOME) return route.fulfill({ path: join(SITE, pathname === "/" ? "index.html" : pathname) });
    faults.push(`a request to ${origin}`);
    return route.abort();
  });
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  context.after(async () => {
    await visitor.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(address);
  await page.locator("#took:not(:empty)").waitFor();
  return page;
}

/** Waits until something that is read from the page has a value. */
async function becomes(read, expected) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      const found = await read();
      return expected instanceof RegExp ? assert.match(found, expected) : assert.deepEqual(found, expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await new Promise((resolve) => setTimeout(resolve, 25));
    }
  }
}

async function paste(page, code) {
  await page.getByLabel("Source code").focus();
  await page.keyboard.press("Control+a");
  await page.keyboard.insertText(code);
}

/** The colours at some places of the picture, from (0, 0) at the top left to (1, 1). */
function pixels(page, ...places) {
  return page.evaluate((places) => {
    const { width, height } = document.getElementById("canvas");
    const copy = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
    copy.drawImage(document.getElementById("canvas"), 0, 0);
    return places.map(([x, y]) => [...copy.getImageData(x * width, y * height, 1, 1).data]);
  }, places);
}

const shows = (page, colour) => becomes(() => pixels(page, [0.5, 0.5]), [colour]);
const showsRows = (page, ...colours) => becomes(() => pixels(page, [0.5, 0.1], [0.5, 0.9]), colours);
const textOf = (page, selector) => () => page.locator(selector).innerText();
const source = (page) => textOf(page, "#editor .cm-content");

async function screenshot(page, name) {
  await page.locator('#canvas:not([aria-busy="true"])').waitFor();
  await page.screenshot({ path: join(BUILT, `screenshots/${name}.png`), fullPage: true });
}

test("every example compiles, and every effect among them draws", async (context) => {
  const page = await visit(context);
  await screenshot(page, "start");
  const names = await page.locator("#examples option:enabled").allInnerTexts();
  assert.ok(names.length >= 7);
  for (const name of names) {
    await page.getByLabel("Examples").selectOption(name);
    await screenshot(page, name.split(" ")[0].toLowerCase());
    assert.equal(await textOf(page, "#problems")(), "", name);
    assert.equal(await page.locator("#curtain").isVisible(), name.includes("compute"), name);
    const places = Array.from({ length: 60 }, (_, index) => [index / 60, 0.3 + index / 150]);
    assert.ok(new Set((await pixels(page, ...places)).map(String)).size > 2, name);
  }
});

test("it writes every target, with the reflection and the time", async (context) => {
  const page = await visit(context, { colorScheme: "dark" });
  await paste(page, "uniform vec4 tint; void main() { gl_FragColor = tint; }");
  const marks = { webgl2: /^#version 300 es/, webgl1: /^#version 100/, essl: /^#version 3[12]0 es/, glsl: /^#version 4/ };
  Object.assign(marks, { hlsl: /SV_Target/, msl: /metal_stdlib/, spirv: /OpEntryPoint Fragment/, wgsl: /@fragment/ });
  for (const [target, mark] of Object.entries(marks)) {
    await page.getByLabel("Target").selectOption(target);
    await becomes(textOf(page, "#code .cm-content"), mark);
    assert.match(await textOf(page, "#took")(), /^compiled in [\d.]+ ms$/);
  }
  await page.getByRole("radio", { name: "Reflection" }).check();
  await becomes(textOf(page, "#reflection"), /Block Uniforms, 16 bytes[^]*tint\s+vec4\s+0/);
  await page.getByRole("button", { name: "Copy", exact: true }).click();
  await becomes(() => page.evaluate(() => navigator.clipboard.readText()), /"name": "tint"/);
  await page.getByLabel("Examples").selectOption({ index: 2 });
  await screenshot(page, "dark");
});

test("an error is underlined as one types, and the last picture stays", async (context) => {
  const page = await visit(context);
  await paste(page, `${shadertoy("vec4(0, 1, 0, 1)")}\n`);
  await shows(page, GREEN);
  await page.keyboard.insertText("/* 🎨 é */ float f = ");
  await page.keyboard.type("missing;");
  await becomes(textOf(page, ".cm-lintRange-error"), "missing");
  assert.match(await textOf(page, "#problems")(), /^Line 2: error .*`missing`/);
  await shows(page, GREEN);
  await screenshot(page, "error");
  await page.locator("#problems button").click();
  await page.keyboard.type("1.0");
  await becomes(() => page.locator(".cm-lintRange-error, #problems li").count(), 0);
});

test("each kind of effect is the right way up, and so is a picture that is dropped in", async (context) => {
  const page = await visit(context);
  const flutter = "#include <flutter/runtime_effect.glsl>\nuniform vec2 uSize; uniform sampler2D t; out vec4 c;";
  const effects = {
    Shadertoy: shadertoy("uv.y > .5 ? texture(iChannel0, uv) : vec4(0, 1, 0, 0)"),
    "WebGL 1": "varying highp vec2 v; uniform sampler2D t; void main() { gl_FragColor = v.y > .5 ? texture2D(t, v) : vec4(0, 1, 0, 1); }",
    Flutter: `${flutter} void main() { vec2 v = FlutterFragCoord() / uSize; c = v.y < .5 ? texture(t, v) : vec4(0, 1, 0, 1); }`,
    SkSL: "uniform shader t; uniform float2 resolution; half4 main(float2 p) { return p.y < resolution.y / 2 ? t.eval(p) : half4(0, 1, 0, 1); }",
  };
  const dataTransfer = await page.evaluateHandle(async () => {
    const picture = new OffscreenCanvas(64, 16).getContext("2d");
    ["red", "blue"].forEach((fillStyle, half) => Object.assign(picture, { fillStyle }).fillRect(0, 8 * half, 64, 8));
    const transfer = new DataTransfer();
    transfer.items.add(new File([await picture.canvas.convertToBlob()], "halves.png"));
    return transfer;
  });
  for (const [label, code] of Object.entries(effects)) {
    await paste(page, shadertoy("vec4(0)"));
    await shows(page, BLACK);
    await paste(page, code);
    await becomes(textOf(page, "#recognised"), label);
    await page.locator(".child").waitFor();
    await page.dispatchEvent("#canvas", "drop", { dataTransfer });
    await showsRows(page, RED, GREEN);
  }
  await paste(page, "uniform shader t; uniform float2 resolution; half4 main(float2 p) { return t.eval(p + resolution); }");
  await showsRows(page, BLUE, BLUE);
  await page.getByLabel("t tile mode").selectOption("mirror");
  await showsRows(page, BLUE, RED);
});

test("controls set the uniforms, the time and the mouse", async (context) => {
  const page = await visit(context);
  await paste(page, `uniform int n; // = 1\nuniform mat2 m; uniform vec3 tint;\n${shadertoy("vec4(tint + vec3(n, m[1][0], iTime), 1)")}`);
  await shows(page, RED);
  await page.getByLabel("n slider").fill("0");
  await page.getByLabel("m 3").fill("0.2");
  await page.getByLabel("tint colour").fill("#660000");
  await page.getByLabel("Time").fill("0.6");
  await shows(page, [102, 51, 153, 255]);
  await page.getByRole("button", { name: "Play" }).click();
  await shows(page, [102, 51, 255, 255]);
  await page.getByRole("button", { name: "Pause" }).click();
  await page.getByRole("button", { name: "Restart" }).click();
  await shows(page, [102, 51, 0, 255]);

  await paste(page, shadertoy("vec4(step(.5, iMouse.y / iResolution.y), iMouse.z > 0., 0, 1)"));
  await shows(page, BLACK);
  await page.locator("#canvas").hover({ position: { x: 30, y: 20 } });
  await page.mouse.down();
  await shows(page, [255, 255, 0, 255]);
  await page.mouse.up();
  await shows(page, RED);
});

test("what was typed survives a reload, an example and a link", async (context) => {
  const [page, code] = [await visit(context), `uniform float g; ${shadertoy("vec4(0, g, 0, 1)")}`];
  await paste(page, code);
  await page.getByLabel("g", { exact: true }).fill("1");
  await shows(page, GREEN);
  await page.reload();
  await becomes(source(page), code);
  await shows(page, GREEN);

  await page.goto(linkTo({ code: "// a stranger's" }));
  await becomes(source(page), "// a stranger's");
  await page.reload();
  await becomes(source(page), "// a stranger's");
  await page.getByLabel("Examples").selectOption({ index: 2 });
  await page.getByLabel("Examples").selectOption("Your earlier source");
  await becomes(source(page), code);
});

test("neither a damaged link nor a full storage costs what was typed", async (context) => {
  const page = await visit(context);
  await paste(page, "// first");
  await page.reload();
  await paste(page, "// second");
  await page.goto(`${HOME}#v1=damaged`);
  await page.getByText("This link cannot be opened").waitFor();
  await page.getByLabel("Source code").press("Control+z");
  await becomes(source(page), "// first");

  await page.evaluate("Storage.prototype.setItem = () => { throw new Error('it is full'); }; 0");
  const asked = new Promise((resolve) => page.once("dialog", (dialog) => resolve(dialog.dismiss())));
  await page.getByLabel("Examples").selectOption({ index: 2 });
  await asked;
  await becomes(source(page), "// first");
});

test("a link carries the source as text, which does not run until it is asked to", async (context) => {
  const markup = '<img src=x onerror="document.title=1"></script>';
  const [author, code] = [await visit(context), `#warning ${markup}\n${shadertoy("vec4(0, 0, 1, 1)")} // ü 🎨`];
  await paste(author, code);
  await author.getByLabel("Target").selectOption("msl");
  await author.getByRole("button", { name: "Copy link" }).click();
  const address = await author.getByLabel("Link", { exact: true }).inputValue();
  assert.equal(await author.evaluate(() => navigator.clipboard.readText()), address);

  const page = await visit(context, { address });
  assert.equal(await source(page)(), code);
  assert.equal(await page.getByLabel("Target").inputValue(), "msl");
  assert.ok((await textOf(page, "#problems")()).includes(markup));
  assert.equal(await page.locator("main img").count(), 0);
  await screenshot(page, "shared");
  await page.reload();
  await page.getByRole("button", { name: "Run it" }).waitFor();
  await shows(page, [0, 0, 0, 0]);
  await page.getByRole("button", { name: "Run it" }).click();
  await shows(page, BLUE);
});

test("links and storage of version 1 open, and a link cannot allow itself to run", async (context) => {
  const fields = { code: `uniform float r; ${shadertoy("vec4(r, 0, 0, 1)")}`, uniforms: { r: [1] }, mayRun: true };
  const page = await visit(context, { address: linkTo({ ...fields, target: "constructor" }) });
  await page.getByRole("button", { name: "Run it" }).waitFor();
  assert.equal(await page.getByLabel("Target").inputValue(), "wgsl");
  await page.evaluate((json) => localStorage.setItem("hachure-playground/v1/current", json), JSON.stringify(fields));
  await page.reload();
  await shows(page, RED);

  for (const [address, why] of [
    [linkTo(fields).slice(0, -9), /damaged/],
    [linkTo(fields).replace("#v1", "#v2"), /version 2/],
    [linkTo({ code: " ".repeat(2 << 20) }), /over 1 MB/],
  ]) {
    await page.goto(address);
    await becomes(textOf(page, "#notice"), why);
    assert.equal(await source(page)(), fields.code);
  }
});

test("the keyboard reaches every control, and can run and steer an effect", async (context) => {
  const code = `uniform float k; ${shadertoy("vec4(iMouse.x > 0., k, iTime + texture(iChannel0, uv).r * k, 1)")}`;
  const page = await visit(context, { address: linkTo({ code }) });
  await page.keyboard.press("Control+Enter");
  await shows(page, BLACK);
  const missed = await page.evaluateHandle(() => {
    const all = document.querySelectorAll("button, select, input:not([type=radio]), canvas, .cm-content");
    const missed = new Set([...all].filter((element) => element.checkVisibility()));
    addEventListener("focusin", ({ target }) => missed.delete(target));
    return missed;
  });
  for (let press = await missed.evaluate(({ size }) => size + 4); press > 0; press--) await page.keyboard.press("Tab");
  assert.deepEqual(await missed.evaluate((left) => [...left].map(({ outerHTML }) => outerHTML)), []);
  await page.locator("#canvas").press("ArrowRight");
  await shows(page, RED);
});

test("it fits a narrow screen, and works as a file without a network", async (context) => {
  const address = pathToFileURL(join(SITE, "index.html")).href;
  const page = await visit(context, { address, viewport: { width: 360, height: 740 }, isMobile: true, offline: true });
  await page.getByLabel("Examples").selectOption("Ripples (WebGL 1)");
  await screenshot(page, "narrow");
  const overflowing = await page.evaluate(() =>
    [...document.querySelectorAll("section, button, select, input, canvas")]
      .filter((element) => element.getBoundingClientRect().right > 360)
      .map(({ id, tagName }) => id || tagName),
  );
  assert.deepEqual(overflowing, []);
  await paste(page, shadertoy("vec4(0, 1, 0, 1)"));
  await shows(page, GREEN);
});
