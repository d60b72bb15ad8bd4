import type { Reflection } from "./reflection.js";

export type Language = "glsl" | "sksl" | "spirv";

/** A stage, or one of SkSL's three kinds of effect. */
export type Kind = "vert" | "tesc" | "tese" | "geom" | "frag" | "comp" | "shader" | "color-filter" | "blender";

/** The language to write. Those after `glsl` need a package that was built with `--all-targets`. */
export type Target = "wgsl" | "essl" | "glsl" | "hlsl" | "msl" | "spirv" | "spirv-text";

/** A host whose effects are recognised from their text. */
export type Dialect = "shadertoy" | "webgl" | "flutter";

export interface Source {
  /** Text, or the contents of a file. */
  code: string | ArrayBuffer | ArrayBufferView;
  /** It may be left out for SPIR-V, and for an effect in a `Dialect`. */
  language?: Language;
  /** GLSL needs one, unless it is an effect in a `Dialect` or has `#pragma shader_stage`. */
  kind?: Kind;
  /** What diagnostics call it. The default is `shader`. */
  name?: string;
}

export interface Options<T extends Target = Target> {
  target: T;
  /** Whether to optimize. The default is true. */
  optimize?: boolean;
  /** Whether the result has a `reflection`. */
  reflect?: boolean;
  /** The rules that source text is read by. The default is OpenGL's from GLSL to GLSL, and else Vulkan 1.1's. */
  environment?: "opengl" | `vulkan1.${0 | 1 | 2 | 3 | 4}`;
  /** Whether to accept, with warnings, what drivers accept beyond the strict rules. */
  lenient?: boolean;
  warningsAsErrors?: boolean;
  stripNames?: boolean;
  /** Whether to negate `gl_Position.y`. */
  invertY?: boolean;
  /** Whether the shader was written for the other range of depths: 0 to 1, or -1 to 1. */
  fixDepthRange?: boolean;
  /** SPIR-V: the entry point to keep. */
  entryPoint?: string;
  /** The specialization constants to fix, by their ids. */
  specializations?: Record<number, number | boolean>;
  /** GLSL: the macros that it starts with. */
  defines?: Record<string, string | number>;
  /** GLSL: the text of each file that it may include, by its path. */
  includes?: Record<string, string>;
  /** GLSL: how many targets `gl_FragColor` is written to. The default is 8 for `glsl`, and else 4. */
  drawBuffers?: number;
  /** SkSL: the text of the effects to link in as children, by the children's names. */
  children?: Record<string, string>;
  /** SkSL: whether `half` gets full precision. */
  highPrecision?: boolean;
  /** SkSL: whether the uniform `sk_RTFlip` turns the y axis. */
  flipY?: boolean;
  /** `essl` and `glsl`: the version to write. WebGL 2 takes 300. The default is the lowest that holds the shader. */
  glslVersion?: number;
  /** `essl` and `glsl`: whether uniform blocks become plain uniforms. */
  plainUniforms?: boolean;
  /** `essl` and `glsl`: the extensions that the driver offers, such as `GL_OES_sample_variables`. */
  extensions?: string[];
}

export interface LinkOptions<T extends Target = Target> extends Options<T> {
  /** Whether to drop the varyings, attributes and resources that nothing uses. */
  prune?: boolean;
}

/** Words for SPIR-V, and text for every other target. */
export type Code<T extends Target> = T extends "spirv" ? Uint32Array : string;

export interface Output<T extends Target = Target> {
  code: Code<T>;
  warnings: Diagnostic[];
  /** It is there if `reflect` asked for it. */
  reflection?: Reflection;
}

export interface Program<T extends Target = Target> extends Omit<Output<T>, "code"> {
  stages: Partial<Record<Kind, Code<T>>>;
}

export interface EffectOutput<T extends Target = Target> extends Required<Output<T>> {
  conventions: Conventions;
  /** The members of the uniform blocks that a host is expected to set by itself. */
  roles: Map<string, Role>;
}

/** What an effect expects of the host that draws it. */
export interface Conventions {
  /** Whether a position in a uniform, such as the mouse's, is to be counted from the bottom. */
  isBottomUp: boolean;
  /** Whether it is Shadertoy's, whose textures repeat, have mipmaps and are not premultiplied. */
  isShadertoy: boolean;
  isSkslEffect: boolean;
}

/** What a uniform stands for. `keepsAlpha` stays 0, unless another pass reads the picture. */
export type Role =
  | "resolution"
  | "time"
  | "timeDelta"
  | "frameRate"
  | "frame"
  | "mouse"
  | "date"
  | "channelTime"
  | "sampleRate"
  | "keepsAlpha";

export interface Position {
  file: string;
  /** From 1. */
  line: number;
  /** In code points from 1, or 0 if it is not known. */
  column: number;
}

export interface Diagnostic {
  severity: "error" | "warning";
  message: string;
  /** The name of the source. */
  source: string;
  position?: Position;
  /** For SPIR-V, where the instruction at fault starts. */
  word_offset?: number;
  /** The line at fault or a part of it, and the range at fault in its UTF-8 bytes. */
  excerpt?: { text: string; range: { start: number; end: number } };
  help?: string;
  /** Other places that bear on it, such as the definition of a macro. */
  notes?: { message: string; position: Position }[];
}
