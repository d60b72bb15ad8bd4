// The panel of the compiled code and its reflection.

import { CompileError, type Compiler, type Diagnostic, type Reflection, type Source } from "hachure";
import { byId, make, messageOf } from "./dom.js";
import { makeViewer, setText } from "./editor.js";
import { type Sketch, TARGETS } from "./sketch.js";

/** A browser's clock is coarse, so a quick compilation is repeated for at least this many milliseconds. */
const TIMING_MS = 2;
/** The best of so many timings is shown, since the first ones also warm the browser up. */
const TIMINGS = 8;
/** No further timing is started after this long, so that typing stays smooth. */
const ALL_TIMINGS_MS = 60;
/** A compilation that takes this long is not repeated. */
const SLOW_MS = 1000;

export class OutputPanel {
  readonly #viewer = makeViewer(byId("code"));
  #json = "";

  constructor(private readonly compiler: Compiler) {
    for (const id of ["view-code", "view-reflection"]) {
      byId(id).onchange = () => {
        byId("code").hidden = id !== "view-code";
        byId("reflection").hidden = id === "view-code";
      };
    }
  }

  /** What is shown, as text. */
  get text(): string {
    return byId("code").hidden ? this.#json : this.#viewer.state.doc.toString();
  }

  /** Compiles and shows a source, and gives its diagnostics. After an error the last output stays, dimmed. */
  update(source: Source, { target, optimize }: Sketch): Diagnostic[] {
    const drawBuffers = source.language === "glsl" ? 1 : undefined;
    const compile = () => this.compiler.compile(source, { ...TARGETS[target].options, optimize, drawBuffers, reflect: true });
    try {
      const start = performance.now();
      const { code, reflection, warnings } = compile();
      const first = performance.now() - start;
      const best = first < SLOW_MS ? bestTimeOf(compile) : first;
      this.#setStatus(`compiled in ${Number(best.toPrecision(2))} ms`, false);
      setText(this.#viewer, code);
      this.#json = JSON.stringify(reflection, undefined, 2);
      const json = make("details", {}, make("summary", {}, "JSON"), make("pre", {}, this.#json));
      byId("reflection").replaceChildren(...describe(reflection as Reflection), json);
      return warnings;
    } catch (error) {
      this.#setStatus("not compiled", true);
      if (error instanceof CompileError) return error.diagnostics;
      return [{ severity: "error", message: messageOf(error), source: "" }];
    }
  }

  #setStatus(text: string, isStale: boolean): void {
    byId("took").textContent = text;
    for (const id of ["code", "reflection"]) byId(id).classList.toggle("stale", isStale);
  }
}

function bestTimeOf(work: () => unknown): number {
  const [times, deadline] = [[timeOf(work)], performance.now() + ALL_TIMINGS_MS];
  while (times.length < TIMINGS && performance.now() < deadline) times.push(timeOf(work));
  return Math.min(...times);
}

function timeOf(work: () => unknown): number {
  const start = performance.now();
  for (let rounds = 1; ; rounds++) {
    work();
    const spent = performance.now() - start;
    if (spent >= TIMING_MS) return spent / rounds;
  }
}

interface Row {
  name: string;
  type: string;
  used?: boolean;
}

function describe(reflection: Reflection): HTMLElement[] {
  const slot = ({ set, binding }: { set?: number; binding?: number }) =>
    [set === undefined ? "" : `set ${set}`, binding === undefined ? "" : `binding ${binding}`].filter(Boolean).join(", ");
  const loose = reflection.uniforms.filter(({ offset }) => offset === undefined);
  return [
    table("Inputs", reflection.inputs, "location", (each) => each.location),
    table("Outputs", reflection.outputs, "location", (each) => each.location),
    ...reflection.blocks.map((block) => {
      const title = [`Block ${block.name}`, `${block.size} bytes`, slot(block)].filter(Boolean).join(", ");
      return table(title, block.members, "offset", (each) => each.offset);
    }),
    table("Uniforms", loose, "location", (each) => each.location),
    table("Textures and samplers", reflection.samplers, "slot", slot),
    table("Storage images", reflection.images, "slot", slot),
    table("Specialization constants", reflection.specialization_constants, "id", (each) => each.id),
  ].flat();
}

function table<T extends Row>(title: string, rows: T[], heading: string, place: (row: T) => unknown): HTMLElement[] {
  const head = make("tr", {}, ...["name", "type", heading].map((text) => make("th", {}, text)));
  const body = rows.map((row) => {
    const cells = [row.used === false ? `${row.name} (unused)` : row.name, row.type, String(place(row) ?? "")];
    return make("tr", { className: row.used === false ? "unused" : "" }, ...cells.map((text) => make("td", {}, text)));
  });
  return rows.length === 0 ? [] : [make("table", {}, make("caption", {}, title), head, ...body)];
}
