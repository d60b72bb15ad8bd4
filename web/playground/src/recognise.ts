// Tells the language and the stage of pasted text, which has no file name to go by.

import type { Compiler, Kind, Source } from "hachure";
import type { Sketch } from "./sketch.js";

const DIALECTS = { shadertoy: "Shadertoy", webgl: "WebGL 1", flutter: "Flutter" };

/** The first of these that GLSL has gives its stage. */
const STAGE_MARKS: [RegExp, Kind][] = [
  [/\b(local_size_[xyz]|gl_GlobalInvocationID|sk_GlobalInvocationID)\b/, "comp"],
  [/\bEmitVertex\b/, "geom"],
  [/\bgl_TessCoord\b/, "tese"],
  [/\bgl_TessLevelOuter\b/, "tesc"],
  [/\b(gl|sk)_Position\b/, "vert"],
];

export interface Recognised {
  source: Source;
  /** What to call it. */
  label: string;
  /** Whether it may have a picture. */
  isFragment: boolean;
}

export function recognise(compiler: Compiler, { code, ...chosen }: Sketch): Recognised {
  const dialect = compiler.guessDialect(code);
  const bare = code.replace(/\/\/.*|\/\*[^]*?(\*\/|$)/g, " ");
  const seemsSksl = !dialect && /\bsk_[A-Z]|\b(half4|float4|vec4)\s+main\b/.test(bare);
  const language = chosen.language === "auto" ? (seemsSksl ? "sksl" : "glsl") : chosen.language;
  const marked = STAGE_MARKS.find(([mark]) => mark.test(bare))?.[1];
  // SkSL tells its kinds of effect apart by itself.
  const kind = chosen.kind === "auto" ? (marked ?? (language === "glsl" ? "frag" : undefined)) : chosen.kind;
  const isPasted = dialect && !(dialect === "webgl" && /#\s*version\s+(?!100)\d/.test(bare));
  const label = language === "sksl" ? "SkSL" : isPasted ? DIALECTS[dialect] : "GLSL";
  return { source: { code, language, kind }, label, isFragment: kind === undefined || kind === "frag" };
}
