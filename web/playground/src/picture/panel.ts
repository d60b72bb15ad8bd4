// The live picture: it compiles the effect for WebGL 2, keeps its controls, and draws whenever something changes.

import { CompileError, type Compiler, type EffectOutput } from "hachure";
import { byId, messageOf, notify } from "../dom.js";
import type { Recognised } from "../recognise.js";
import type { Sketch } from "../sketch.js";
import { acceptDrops, Child } from "./children.js";
import { CLOCK_ROLES, Inputs } from "./inputs.js";
import { Painter } from "./painter.js";
import { listUniforms, makeControl, type Uniform, write } from "./uniforms.js";

export interface Listeners {
  /** The user has changed a uniform of the sketch. */
  onUniform(): void;
  /** A new shader is about to be drawn, or has been drawn once. */
  onRisk(isAtRisk: boolean): void;
  /** The browser has taken the GPU away, as it does from a shader that does not end. */
  onLost(): void;
}

/** An effect that WebGL has accepted. */
interface Shown {
  effect: EffectOutput<"essl">;
  uniforms: Uniform[];
  values: Sketch["uniforms"];
  /** By the names of their samplers. */
  children: [string, Child][];
}

export class PicturePanel {
  readonly #canvas = byId<HTMLCanvasElement>("canvas");
  readonly #inputs = new Inputs(this.#canvas, () => this.#redraw());
  /** The children outlive an edit that leaves them unread for a while. */
  readonly #children = new Map<string, Child>();
  #painter: Painter | undefined;
  #shown: Shown | undefined;
  #needs = { size: true, textures: true, frame: false, trial: false };
  #isDrawing = false;

  constructor(
    private readonly compiler: Compiler,
    private readonly listeners: Listeners,
  ) {
    new ResizeObserver(() => this.#redraw({ size: true, textures: true })).observe(this.#canvas);
    acceptDrops(byId("picture"), (file) => {
      const [, first] = this.#shown?.children[0] ?? [];
      if (first) void first.load(file);
      else notify("This effect reads no picture. Give it a sampler, such as iChannel0, or a uniform shader.");
    });
    this.#canvas.addEventListener("webglcontextlost", (event) => {
      event.preventDefault();
      this.#painter = undefined;
      listeners.onLost();
    });
  }

  /** Forgets the last sketch. */
  reset(): void {
    this.#shown = undefined;
    this.#inputs.restart();
  }

  update({ source, isFragment }: Recognised, sketch: Sketch): void {
    if (!isFragment) return this.#close("Only a fragment shader has a picture.");
    if (!sketch.mayRun) {
      return this.#close("This shader has not run, because it came from a link or may have stalled the browser.", true);
    }
    try {
      const options = { target: "essl", glslVersion: 300, highPrecision: source.language === "sksl" } as const;
      this.#show(this.compiler.compileEffect(source, options), sketch);
    } catch (error) {
      // While a source is being typed, the last picture goes on.
      if (this.#shown && error instanceof CompileError && byId("problems").querySelector(".error")) return;
      const first = error instanceof CompileError ? error.diagnostics.find((each) => each.severity === "error") : undefined;
      this.#close(first ? `There is no picture: ${first.message}.` : messageOf(error));
    }
  }

  #show(effect: EffectOutput<"essl">, { code, uniforms: values }: Sketch): void {
    const { reflection, conventions } = effect;
    const samplers = reflection.samplers.filter(({ used }) => used);
    const unfit = samplers.find(({ type }) => type !== "sampler2D") ?? reflection.blocks.find(({ kind }) => kind !== "uniform");
    if (unfit) throw new Error(`There is no picture: the playground cannot supply \`${unfit.name}\`.`);
    this.#needs.size ||= !this.#painter;
    this.#painter ??= new Painter(this.#canvas);
    if (!this.#painter.hasShader(effect.code)) {
      // A driver may hang as it compiles, too.
      this.listeners.onRisk(true);
      try {
        this.#painter.setShader(effect.code);
      } catch (error) {
        this.listeners.onRisk(false);
        throw error;
      }
      this.#needs.trial = true;
    }
    const children = samplers.map(({ name }): [string, Child] => {
      const key = JSON.stringify([name, conventions]);
      const title = reflection.renamed.find(({ to }) => to === name)?.from ?? name;
      const child = this.#children.get(key) ?? new Child(title, conventions, () => this.#redraw({ textures: true }));
      this.#children.set(key, child);
      return [name, child];
    });
    const uniforms = listUniforms(effect, code);
    const shown = (this.#shown = { effect, uniforms, values, children });
    const control = (uniform: Uniform) =>
      makeControl(uniform, givenValue(shown, uniform), (numbers) => {
        values.set(uniform.name, numbers);
        this.listeners.onUniform();
        this.#redraw();
      });
    byId("uniforms").replaceChildren(...uniforms.filter(({ role }) => !role).map(control));
    byId("children").replaceChildren(...children.map(([, child]) => child.row));
    this.#setCurtain(undefined, false);
    this.#redraw({ textures: true });
  }

  #close(why: string, canRun = false): void {
    this.#shown = undefined;
    for (const id of ["uniforms", "children", "size"]) byId(id).replaceChildren();
    this.#setCurtain(why, canRun);
  }

  #setCurtain(why: string | undefined, canRun: boolean): void {
    byId("curtain").hidden = why === undefined;
    byId("curtain-text").textContent = why ?? "";
    byId("run").hidden = !canRun;
    byId("clock").hidden = !this.#isAnimated();
    this.#canvas.inert = why !== undefined;
  }

  #isAnimated(): boolean {
    return this.#shown?.uniforms.some(({ role }) => CLOCK_ROLES.includes(role)) ?? false;
  }

  #redraw(needs: { size?: true; textures?: true } = {}): void {
    Object.assign(this.#needs, needs, { frame: true });
    if (!this.#isDrawing) void this.#drawWhileNeeded();
  }

  async #drawWhileNeeded(): Promise<void> {
    this.#isDrawing = true;
    this.#canvas.ariaBusy = "true";
    try {
      while (this.#needs.frame || (this.#inputs.isPlaying && this.#isAnimated())) {
        const now = await new Promise<number>(requestAnimationFrame);
        this.#needs.frame = false;
        if (this.#shown && this.#painter) await this.#draw(this.#shown, this.#painter, now);
      }
    } finally {
      this.#isDrawing = false;
      this.#canvas.ariaBusy = "false";
    }
  }

  async #draw(shown: Shown, painter: Painter, now: number): Promise<void> {
    const [canvas, needs] = [this.#canvas, this.#needs];
    this.#needs = { size: false, textures: false, frame: false, trial: false };
    if (needs.size) {
      const inPixels = (side: number) => Math.max(1, Math.round(side * Math.min(devicePixelRatio, 2)));
      painter.resize(inPixels(canvas.clientWidth), inPixels(canvas.clientHeight));
    }
    byId("size").textContent = `${canvas.width} × ${canvas.height}`;
    for (const [unit, [name, child]] of needs.textures ? shown.children.entries() : []) {
      painter.setTexture(name, unit, child.texture(canvas, painter.maxTextureSize));
    }
    if (this.#isAnimated()) this.#inputs.tick(now);
    const { reflection, conventions } = shown.effect;
    for (const { name, size } of reflection.blocks) {
      // A driver may read a block in whole vectors.
      const bytes = new DataView(new ArrayBuffer(Math.ceil(size / 16) * 16));
      for (const uniform of shown.uniforms.filter(({ block }) => block === name)) {
        const supplied = uniform.role && this.#inputs.numbersOf(uniform.role, uniform.slots.length, conventions.isBottomUp);
        write(bytes, uniform, supplied ?? givenValue(shown, uniform));
      }
      painter.setBlock(name, bytes.buffer);
    }
    await painter.draw();
    if (needs.trial && !this.#needs.trial) this.listeners.onRisk(false);
  }
}

function givenValue({ values }: Shown, { name, initial }: Uniform): number[] {
  const given = values.get(name);
  return given?.length === initial.length ? given : initial;
}
