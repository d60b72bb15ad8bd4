// The npm package, as a user gets it: packed, and installed in an empty folder.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { BUILT, launch, ROOT, temporaryFolder } from "./support.js";

const folder = temporaryFolder();
const run = (program, ...args) => execFileSync(program, args, { cwd: folder, encoding: "utf8" });
const [packed] = JSON.parse(run("npm", "pack", "--json", join(BUILT, "package")));
writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
run("npm", "install", "--offline", "--no-audit", "--no-fund", `./${packed.filename}`);
const installed = join(folder, "node_modules/hachure");
const { load, CompileError } = await import(join(installed, "node.js"));
const hachure = await load();

const examples = Array.from(readFileSync(join(installed, "README.md"), "utf8").matchAll(/```js\n([^]*?)```/g), (it) => it[1]);
const glsl = (kind, code) => ({ code, language: "glsl", kind });

test("it is under 700 kB compressed, and it has the crates' version", (context) => {
  const { length } = gzipSync(readFileSync(join(installed, "hachure.wasm")), { level: 9 });
  context.diagnostic(`hachure.wasm has ${length} bytes with gzip, and ${packed.filename} has ${packed.size}`);
  assert.ok(packed.size < 700_000);
  assert.equal(packed.version, /^version = "(.*)"/m.exec(readFileSync(join(ROOT, "Cargo.toml"), "utf8"))[1]);
});

test("the README's examples run", () => {
  const [first, second] = examples.map((example) => run("node", "--input-type=module", "--eval", example));
  assert.match(first, /@fragment[^]*iResolution at 0\niTime at 12/);
  assert.match(second, /^sprite\.frag 1 .*`uv`/);
});

test("the README's first example runs in a browser", async () => {
  const page = await (await launch()).newPage();
  const html = `<script type="importmap">{ "imports": { "hachure": "/index.js" } }</script>
    <script type="module">${examples[0]}; document.title = wgsl;</script>`;
  await page.route("**/*", (route) => {
    const { pathname } = new URL(route.request().url());
    return route.fulfill(pathname === "/" ? { body: html, contentType: "text/html" } : { path: join(installed, pathname) });
  });
  await page.goto("http://localhost/");
  await page.waitForFunction(() => document.title);
  assert.match(await page.title(), /@fragment/);
});

test("its types take right code and refuse wrong code", () => {
  writeFileSync(
    join(folder, "user.ts"),
    `import { load, type Reflection } from "hachure";
    const hachure = await load();
    export const text: string = hachure.compile({ code: "" }, { target: "wgsl" }).code;
    export const words: Uint32Array = hachure.compile({ code: "" }, { target: "spirv" }).code;
    export const reflection: Reflection = hachure.reflect({ code: words }, { target: "essl" });
    // @ts-expect-error
    hachure.compile({ code: "" }, { target: "metal" });`,
  );
  run(join(ROOT, "web/node_modules/.bin/tsc"), "--strict", "--noEmit", "--module", "nodenext", "user.ts");
});

test("it reads SPIR-V as bytes or words, and SkSL with children", () => {
  const bytes = readFileSync(join(ROOT, "examples/normals.spv"));
  const words = new Uint32Array(new Uint8Array(bytes).buffer);
  const [first, second] = [bytes, words].map((code) => hachure.compile({ code }, { target: "essl" }).code);
  assert.match(first, /^#version 310 es/);
  assert.equal(first, second);

  const source = { code: "uniform shader image; half4 main(float2 p) { return image.eval(p.yx); }", language: "sksl" };
  const children = { image: "uniform half gain; half4 main(float2 p) { return half4(gain); }" };
  assert.equal(hachure.reflect(source, { target: "wgsl", children }).blocks[0].members[0].name, "image_gain");
});

test("it links, prunes, includes and specializes", () => {
  const vertex = `#version 450\nlayout(location = 0) in vec4 at; out vec2 uv; out float spare;
    void main() { uv = at.xy; spare = at.z; gl_Position = at; }`;
  const fragment = `#version 450\n#include "lib/tint.glsl"\nlayout(constant_id = 3) const float GAIN = 1;
    in vec2 uv; out vec4 colour; void main() { colour = vec4(uv, TINT, GAIN); }`;
  const includes = { "lib/tint.glsl": '#include "../base.glsl"\n#define TINT BASE', "base.glsl": "#define BASE GIVEN" };
  const options = { target: "wgsl", includes, defines: { GIVEN: 0.25 }, specializations: { 3: 0.75 }, reflect: true };
  const { stages, reflection } = hachure.link([glsl("vert", vertex), glsl("frag", fragment)], { ...options, prune: true });
  assert.deepEqual(Object.keys(stages), ["vert", "frag"]);
  assert.doesNotMatch(stages.vert, /spare/);
  assert.match(stages.frag, /0\.25.*0\.75/);
  assert.equal(reflection.varyings.length, 1);
});

test("a refusal has its place, and wrong use is a TypeError", () => {
  const code = "void mainImage(out vec4 c, vec2 p) {\n  /* é */ c = nothing; }";
  const isPlaced = (error) => error instanceof CompileError && error.message.startsWith("a.glsl:2:15: error:");
  assert.throws(() => hachure.compile({ code, name: "a.glsl" }, { target: "wgsl" }), isPlaced);
  for (const [source, options, message] of [
    [{ code }, { target: "hlsl" }, /this build has wgsl, essl, glsl$/],
    [{ code }, {}, /target/],
    [{ code }, { target: "wgsl", optimise: true }, /no option `optimise`/],
    [{ code }, { target: "wgsl", glslVersion: 300 }, /applies only/],
    [{ code: "void main() {}" }, { target: "wgsl" }, /language/],
    [{}, { target: "wgsl" }, /code/],
  ]) {
    assert.throws(() => hachure.compile(source, options), { name: "TypeError", message });
  }
});

test("deep and large sources fit its stack and its memory", () => {
  const nested = (depth) => glsl("frag", `void main() { gl_FragColor = ${"abs(".repeat(depth)}gl_FragCoord${")".repeat(depth)}; }`);
  assert.match(hachure.compile(nested(70), { target: "wgsl" }).code, /abs/);
  assert.throws(() => hachure.compile(nested(100_000), { target: "wgsl" }), CompileError);
  const long = glsl("frag", `void main() { vec4 v = gl_FragCoord; ${"v = sin(v);".repeat(50_000)} gl_FragColor = v; }`);
  assert.equal(hachure.compile(long, { target: "essl" }).code.match(/sin\(/g).length, 50_000);
});
