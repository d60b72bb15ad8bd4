import contours from "../../../examples/contours.sksl";
import duotone from "../../../examples/duotone.rtcf";
import halftone from "../../../examples/halftone.sksl";
import normals from "../../../examples/normals.comp";
import ridges from "../../../examples/ridges.glsl";
import ripples from "../../../examples/ripples.frag";
import spinner from "../../../examples/spinner.frag";
import { type Sketch, toSketch } from "./sketch.js";

const EXAMPLES: Record<string, object> = {
  "Ridges (Shadertoy)": { code: ridges },
  "Ripples (WebGL 1)": { code: ripples },
  "Spinner (Flutter)": { code: spinner },
  "Contours (SkSL)": { code: contours },
  "Halftone (SkSL)": { code: halftone, uniforms: { pitch: [7] } },
  "Duotone (SkSL colour filter)": { code: duotone, uniforms: { shadows: [0, 0, 0.3], highlights: [1, 0.6, 0.3] } },
  "Normals (compute shader)": { code: normals, target: "essl" },
};

export const EXAMPLE_NAMES = Object.keys(EXAMPLES);

/** An example by its name, or the first. It keeps the user's `target` unless it needs another. */
export function example(name = EXAMPLE_NAMES[0] as string, target?: Sketch["target"]): Sketch {
  return toSketch({ target, ...EXAMPLES[name], mayRun: true });
}
