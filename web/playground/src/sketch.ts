// What the user is working on, and its two stored forms: a link, and the browser's storage. Both are documented in
// docs/playground.md. A later version must go on reading version 1.

import type { Options } from "hachure";

export const TARGETS = {
  wgsl: { label: "WGSL", options: { target: "wgsl" } },
  webgl2: { label: "WebGL 2", options: { target: "essl", glslVersion: 300 } },
  webgl1: { label: "WebGL 1", options: { target: "essl", glslVersion: 100 } },
  essl: { label: "GLSL ES", options: { target: "essl" } },
  glsl: { label: "GLSL", options: { target: "glsl" } },
  hlsl: { label: "HLSL", options: { target: "hlsl" } },
  msl: { label: "MSL", options: { target: "msl" } },
  spirv: { label: "SPIR-V", options: { target: "spirv-text" } },
} as const satisfies Record<string, { label: string; options: Options }>;

const LANGUAGES = ["auto", "glsl", "sksl"] as const;
const KINDS = ["auto", "vert", "tesc", "tese", "geom", "frag", "comp"] as const;

export interface Sketch {
  code: string;
  language: (typeof LANGUAGES)[number];
  kind: (typeof KINDS)[number];
  target: keyof typeof TARGETS;
  optimize: boolean;
  /** The values that the user has given to uniforms. */
  uniforms: Map<string, number[]>;
  /** Whether it may be drawn. One from a link may not, until the user says so. */
  mayRun: boolean;
  /** Whether the user has typed in it, so that it must be kept when another takes its place. */
  isEdited: boolean;
}

/** The sketch in the editor, and the user's own one that an example or a link has replaced. */
export type Slot = "current" | "earlier";

const VERSION = 1;
/** A short link could unpack to any size. */
const MAX_LINK_BYTES = 1 << 20;

/** A sketch from JSON that may be anything. Fields that are missing or ill-formed get their defaults. */
export function toSketch(json: unknown): Sketch {
  const { code, language, kind, target, optimize, uniforms, mayRun, isEdited } = Object(json) as Record<string, unknown>;
  if (typeof code !== "string") throw new Error("it holds no source");
  const isList = (entry: [string, unknown]): entry is [string, number[]] =>
    Array.isArray(entry[1]) && entry[1].every(Number.isFinite);
  return {
    code,
    language: LANGUAGES.find((each) => each === language) ?? "auto",
    kind: KINDS.find((each) => each === kind) ?? "auto",
    target: typeof target === "string" && Object.hasOwn(TARGETS, target) ? (target as Sketch["target"]) : "wgsl",
    optimize: optimize !== false,
    uniforms: new Map(Object.entries(Object(uniforms) as object).filter(isList)),
    mayRun: mayRun === true,
    isEdited: isEdited === true,
  };
}

function toJson(sketch: Partial<Sketch>): string {
  return JSON.stringify({ ...sketch, uniforms: Object.fromEntries(sketch.uniforms ?? []) });
}

function keyOf(slot: Slot): string {
  return `hachure-playground/v${VERSION}/${slot}`;
}

/** It throws if the browser's storage is full or turned off. */
export function save(slot: Slot, sketch: Sketch): void {
  localStorage.setItem(keyOf(slot), toJson(sketch));
}

export function restore(slot: Slot): Sketch | undefined {
  try {
    return toSketch(JSON.parse(localStorage.getItem(keyOf(slot)) ?? ""));
  } catch {
    return undefined;
  }
}

/** The part of a link from its `#` on. A browser sends that to no server. */
export async function toFragment(sketch: Sketch): Promise<string> {
  const json = new Blob([toJson({ ...sketch, mayRun: undefined, isEdited: undefined })]);
  if (json.size > MAX_LINK_BYTES) throw new Error("the source is over 1 MB");
  const packed = await new Response(json.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
  return `#v${VERSION}=${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

/** The sketch that a link carries, or nothing if it is some other fragment. */
export async function fromFragment(fragment: string): Promise<Sketch | undefined> {
  const [, version, base64] = /^#v(\d+)=(.*)$/.exec(fragment) ?? [];
  if (base64 === undefined) return undefined;
  if (Number(version) !== VERSION) throw new Error(`it has version ${version}, which needs a newer playground`);
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, stream) {
      size += chunk.length;
      if (size > MAX_LINK_BYTES) throw new RangeError();
      stream.enqueue(chunk);
    },
  });
  try {
    const packed = Uint8Array.from(atob(base64.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
    const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(limit);
    return { ...toSketch(await new Response(unpacked).json()), mayRun: false, isEdited: false };
  } catch (cause) {
    throw new Error(size > MAX_LINK_BYTES ? "its source is over 1 MB" : "it is damaged or cut short", { cause });
  }
}
