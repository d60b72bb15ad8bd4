// npm's gl-transitions, drawn by the command line and by Chromium's WebGL 1 from the same text.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { launch, ROOT, temporaryFolder } from "./support.js";

const HACHURE = process.env.HACHURE ?? join(ROOT, "target/debug/hachure");
const [WIDTH, HEIGHT] = [48, 32];
const transitions = createRequire(import.meta.url)("gl-transitions");

/** What a host of these transitions adds. */
const inHost = (glsl) => `precision highp float;
varying vec2 _uv;
uniform sampler2D from, to;
uniform float progress, ratio;
vec4 getFromColor(vec2 uv) { return texture2D(from, uv); }
vec4 getToColor(vec2 uv) { return texture2D(to, uv); }
${glsl}
void main() { gl_FragColor = transition(_uv); }`;

/** Runs in the page: a smooth picture that differs from each of its mirror images. */
function paint([width, height, seed]) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const channel = (at, index) => 128 + 100 * Math.sin(seed * index + (at % width) / (7 + index) + at / width / (9 - index));
  const bytes = Uint8ClampedArray.from({ length: width * height * 4 }, (_, i) => (i % 4 === 3 ? 255 : channel(i >> 2, i % 4)));
  canvas.getContext("2d").putImageData(new ImageData(bytes, width), 0, 0);
  (window.pictures ??= []).push(canvas);
  return canvas.toDataURL().split(",")[1];
}

/** Runs in the page: the rows of the picture, from the top. */
function drawInWebGl([fragment, uniforms, samplers]) {
  const { width, height } = window.pictures[0];
  const gl = (window.gl ??= Object.assign(document.createElement("canvas"), { width, height }).getContext("webgl", { antialias: false }));
  const program = gl.createProgram();
  const vertex = "attribute vec2 at; varying vec2 _uv; void main() { gl_Position = vec4(at, 0, 1); _uv = at / 2. + .5; }";
  for (const [stage, text] of [[gl.VERTEX_SHADER, vertex], [gl.FRAGMENT_SHADER, fragment]]) {
    const shader = gl.createShader(stage);
    gl.shaderSource(shader, text);
    gl.compileShader(shader);
    if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) throw new Error(gl.getShaderInfoLog(shader));
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
  gl.bufferData(gl.ARRAY_BUFFER, new Float32Array([-1, -1, 3, -1, -1, 3]), gl.STATIC_DRAW);
  gl.vertexAttribPointer(0, 2, gl.FLOAT, false, 0, 0);
  gl.enableVertexAttribArray(0);
  gl.pixelStorei(gl.UNPACK_FLIP_Y_WEBGL, true);
  samplers.forEach((name, unit) => {
    gl.activeTexture(gl.TEXTURE0 + unit);
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, window.pictures[unit]);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    for (const axis of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) gl.texParameteri(gl.TEXTURE_2D, axis, gl.CLAMP_TO_EDGE);
    gl.uniform1i(gl.getUniformLocation(program, name), unit);
  });
  for (let index = 0; index < gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS); index++) {
    const { name, type } = gl.getActiveUniform(program, index);
    const numbers = [uniforms[name] ?? []].flat();
    const letter = [gl.INT, gl.INT_VEC2].includes(type) ? "i" : "f";
    if (numbers.length > 0) gl[`uniform${numbers.length}${letter}v`](gl.getUniformLocation(program, name), numbers);
  }
  gl.drawArrays(gl.TRIANGLES, 0, 3);
  const rows = Array.from({ length: height }, () => new Uint8Array(4 * width));
  rows.forEach((row, y) => gl.readPixels(0, height - 1 - y, width, 1, gl.RGBA, gl.UNSIGNED_BYTE, row));
  return rows.flatMap((row) => [...row]);
}

test("every transition draws as in WebGL", async (context) => {
  const [folder, page] = [temporaryFolder(), await (await launch()).newPage()];
  for (const seed of [0, 1, 2]) {
    writeFileSync(join(folder, `${seed}.png`), await page.evaluate(paint, [WIDTH, HEIGHT, seed + 1]), "base64");
  }
  const wrong = [];
  let noisy = 0;
  for (const { name, glsl, defaultParams } of transitions) {
    const samplers = ["from", "to", ...Array.from(glsl.matchAll(/uniform sampler2D (\w+)/g), (match) => match[1])];
    const uniforms = { ...defaultParams, progress: 0.43, ratio: WIDTH / HEIGHT };
    writeFileSync(join(folder, "transition.frag"), inHost(glsl));
    writeFileSync(join(folder, "uniforms.json"), JSON.stringify(uniforms));
    const children = samplers.flatMap((child, unit) => ["--child", `${child}=${unit}.png`]);
    const args = ["render", "transition.frag", "--uniforms", "uniforms.json", "--to", "f32", "-o", "-", ...children];
    const [{ stdout }, expected] = await Promise.all([
      promisify(execFile)(HACHURE, args, { cwd: folder, encoding: "buffer" }),
      page.evaluate(drawInWebGl, [inHost(glsl), uniforms, samplers]),
    ]);
    const drawn = Array.from(new Float32Array(new Uint8Array(stdout).buffer), (it) => 255 * (Math.min(Math.max(it, 0), 1) || 0));
    const share = expected.filter((byte, index) => Math.abs(byte - drawn[index]) > 3).length / expected.length;
    // Noise that is made from the last bits of a sine differs between any two machines.
    const isNoisy = /fract\s*\([^;]*\b(sin|cos)\b/.test(glsl);
    if (isNoisy) noisy++;
    // In the others, an edge may fall on either side of a pixel. One magnifies the error of the built-in sine hundreds of
    // times: with a series in its place, the two pictures agree.
    const allowed = name === "CrazyParametricFun" ? 0.04 : 0.02;
    if (isNoisy ? new Set(drawn.map(Math.round)).size < 10 : share > allowed) wrong.push(`${name}: ${share.toFixed(3)}`);
  }
  context.diagnostic(`${transitions.length} transitions, of which ${noisy} have noise and are not compared`);
  assert.deepEqual(wrong, []);
  assert.ok(transitions.length - noisy > 80);
});
