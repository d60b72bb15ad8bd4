// The interface of a compiled shader. It has the fields of the command line's JSON, and types are spelled as in GLSL.

export interface Reflection {
  entry_points: EntryPoint[];
  /** For HLSL the shader model, and for MSL the least version, without the point. */
  version?: number;
  workgroup_size?: [number, number, number];
  inputs: Varying[];
  outputs: Varying[];
  /** In a program, what passes between its stages. */
  varyings?: Varying[];
  captured?: Capture[];
  blocks: Block[];
  /** The uniforms outside blocks. */
  uniforms: Uniform[];
  samplers: Sampler[];
  /** The storage images. */
  images: StorageImage[];
  specialization_constants: { id: number; name: string; type: string; default: number | null; macro?: boolean }[];
  /** The names that the target could not keep. */
  renamed: { from: string; to: string }[];
  effect?: SkslEffect;
}

export interface EntryPoint {
  name: string;
  stage: string;
  workgroup_size?: [number, number, number];
  modes?: string[];
}

export interface Variable {
  /** Its name in the output. */
  name: string;
  type: string;
  used: boolean;
  /** What it was in the input, if a pass changed it. */
  origin?: Origin;
}

export interface Origin {
  name: string;
  set?: number;
  binding?: number;
  element?: number[];
  sampler?: Origin;
  /** The changes that the host has a part in. */
  lowerings?: string[];
}

export interface Bound extends Variable {
  /** In WGSL, its group. */
  set?: number;
  binding?: number;
  /** The kind of slot that `binding` counts in. */
  class?: string;
}

export interface Varying extends Variable {
  block?: boolean;
  stage?: string;
  location?: number;
  component?: number;
  index?: number;
  builtin?: string;
  members?: Member[];
}

export interface Capture {
  name: string;
  source_name: string;
  type: string;
  buffer: number;
  offset: number;
  stride?: number;
  members?: Member[];
}

/** Offsets and strides are in bytes. */
export interface Member extends Omit<Variable, "origin"> {
  offset?: number;
  array_strides?: number[];
  matrix_stride?: number;
  row_major?: boolean;
  location?: number;
  members?: Member[];
}

export interface Block extends Bound {
  instance: string;
  kind: "uniform" | "storage" | "push_constant" | "shader_record" | "plain";
  size: number;
  members: Member[];
}

export interface Uniform extends Variable {
  location?: number;
  binding?: number;
  offset?: number;
  /** Its initializer as a flat list, which the host must set. */
  default?: (number | null)[];
  /** What the host must supply in it. */
  builtin?: string;
  members?: Member[];
}

export interface Sampler extends Bound {
  input_attachment?: number;
  format?: string;
}

export interface StorageImage extends Bound {
  format?: string;
  /** The format that the host must allocate. */
  carrier?: string;
}

export type EffectKind = "shader" | "color_filter" | "blender";

export interface SkslEffect {
  kind: EffectKind;
  children?: { name: string; kind: EffectKind; source: "sampler" | "linked" | "unbound"; sampler?: string }[];
  /** The members that are `layout(color)`. */
  color_uniforms?: string[];
}
