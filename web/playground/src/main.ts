// Ties the panels to the sketch, and the sketch to the browser's storage and to links.

import { type Compiler, load } from "hachure";
import wasm from "hachure/hachure.wasm";
import { byId, make, messageOf, notify } from "./dom.js";
import { Editor } from "./editor.js";
import { example, EXAMPLE_NAMES } from "./examples.js";
import { OutputPanel } from "./output.js";
import { PicturePanel } from "./picture/panel.js";
import { recognise } from "./recognise.js";
import { fromFragment, restore, save, type Sketch, type Slot, TARGETS, toFragment } from "./sketch.js";

const EARLIER = "Your earlier source";
/** How long typing must pause before the source is compiled. */
const PAUSE_MS = 120;

class Playground {
  #sketch = restore("current") ?? example();
  #timer: ReturnType<typeof setTimeout> | undefined;
  readonly #output: OutputPanel;
  readonly #picture: PicturePanel;
  readonly #editor = new Editor(byId("editor"), byId("problems"), (code) => {
    Object.assign(this.#sketch, { code, isEdited: true });
    this.#save("current", this.#sketch);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#compile(), PAUSE_MS);
  });

  constructor(private readonly compiler: Compiler) {
    this.#output = new OutputPanel(compiler);
    this.#picture = new PicturePanel(compiler, {
      onUniform: () => this.#save("current", this.#sketch),
      // If the browser hangs on this picture, a reload must not draw it again.
      onRisk: (isAtRisk) => this.#save("current", { ...this.#sketch, mayRun: this.#sketch.mayRun && !isAtRisk }),
      onLost: () => this.#change({ mayRun: false }),
    });
    byId("target").append(...Object.entries(TARGETS).map(([value, { label }]) => make("option", { value }, label)));
    for (const field of ["language", "kind", "target"]) {
      byId(field).onchange = () => this.#change({ [field]: byId<HTMLSelectElement>(field).value });
    }
    byId("optimize").onchange = () => this.#change({ optimize: byId<HTMLInputElement>("optimize").checked });
    byId("examples").onchange = () => this.#choose(byId<HTMLSelectElement>("examples").value);
    byId("run").onclick = () => {
      this.#change({ mayRun: true });
      byId("canvas").focus();
    };
    byId("share").onclick = () => this.#share();
    byId("copy").onclick = () => copy(this.#output.text, "output");
    addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
      if (key === "Enter" && (ctrlKey || metaKey)) this.#change({ mayRun: true });
    });
    addEventListener("hashchange", () => this.#followLink());
  }

  /** Shows the sketch in the page's address, or else the current one. */
  async start(): Promise<void> {
    if (!(await this.#followLink())) this.#open(this.#sketch);
  }

  /** Says whether it has opened a sketch. */
  async #followLink(): Promise<boolean> {
    const linked = await fromFragment(location.hash).catch((error: unknown) => {
      notify(`This link cannot be opened: ${messageOf(error)}.`);
      return undefined;
    });
    if (!linked) return false;
    // From here on the storage has it, with the user's edits.
    history.replaceState(null, "", location.href.split("#")[0]);
    this.#replace(linked);
    return this.#sketch === linked;
  }

  #choose(name: string): void {
    const sketch = name === EARLIER ? restore("earlier") : example(name, this.#sketch.target);
    if (sketch) this.#replace(sketch);
    byId<HTMLSelectElement>("examples").value = name === EARLIER ? "" : name;
  }

  /** Opens another sketch, and keeps what the user had typed. */
  #replace(sketch: Sketch): void {
    const isOwn = this.#sketch.isEdited && this.#sketch.code.trim() !== "";
    const isKept = isOwn && this.#save("earlier", this.#sketch);
    if (isOwn && !isKept && !confirm("This browser cannot keep your source. Replace it all the same?")) return;
    notify(isKept ? `What you had is kept among the examples, as “${EARLIER}”.` : "");
    this.#open(sketch);
  }

  #open(sketch: Sketch): void {
    this.#sketch = sketch;
    this.#editor.open(sketch.code);
    for (const field of ["language", "kind", "target"] as const) byId<HTMLSelectElement>(field).value = sketch[field];
    byId<HTMLInputElement>("optimize").checked = sketch.optimize;
    const names = restore("earlier") ? [...EXAMPLE_NAMES, EARLIER] : EXAMPLE_NAMES;
    const title = make("option", { value: "", disabled: true, selected: true }, "Examples");
    byId("examples").replaceChildren(title, ...names.map((name) => make("option", {}, name)));
    this.#picture.reset();
    this.#change({});
  }

  #change(fields: Partial<Sketch>): void {
    this.#save("current", Object.assign(this.#sketch, fields));
    this.#compile();
  }

  #compile(): void {
    clearTimeout(this.#timer);
    const recognised = recognise(this.compiler, this.#sketch);
    byId("recognised").textContent = recognised.label;
    if (this.#sketch.isEdited) byId<HTMLSelectElement>("examples").value = "";
    this.#editor.show(this.#output.update(recognised.source, this.#sketch));
    this.#picture.update(recognised, this.#sketch);
  }

  /** Says whether the browser has kept it. */
  #save(slot: Slot, sketch: Sketch): boolean {
    try {
      save(slot, sketch);
      return true;
    } catch (error) {
      notify(`This browser does not keep your source, so copy it before you leave: ${messageOf(error)}`);
      return false;
    }
  }

  async #share(): Promise<void> {
    try {
      const link = new URL(await toFragment(this.#sketch), location.href).href;
      await copy(link, "link", make("input", { type: "text", value: link, readOnly: true, ariaLabel: "Link" }));
    } catch (error) {
      notify(`There can be no link: ${messageOf(error)}.`);
    }
  }
}

async function copy(text: string, what: string, ...shown: Node[]): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    notify(`The ${what} is on the clipboard.`, ...shown);
  } catch {
    notify(`The browser keeps this page from the clipboard. Select the ${what} and copy it.`, ...shown);
  }
}

load(wasm)
  .then((compiler) => new Playground(compiler).start())
  .catch((error: unknown) => notify(`The playground cannot start: ${messageOf(error)}`));
