// The pictures that an effect reads, and their controls.

import type { Conventions } from "hachure";
import { make, notify } from "../dom.js";
import { SAMPLINGS, type Texture, TILES } from "./painter.js";

type Picture = HTMLImageElement | HTMLCanvasElement;

export class Child {
  #picture: Picture = placeholder();
  readonly #thumbnail = make("img", { alt: "", src: (this.#picture as HTMLCanvasElement).toDataURL() });
  readonly #tile: HTMLSelectElement;
  readonly #sampling: HTMLSelectElement;
  readonly row: HTMLElement;

  constructor(
    name: string,
    private readonly conventions: Conventions,
    private readonly onChange: () => void,
  ) {
    const choice = (what: string, names: string[], first: string) => {
      const options = names.map((each) => make("option", { selected: each === first }, each));
      return make("select", { ariaLabel: `${name} ${what}`, onchange: onChange }, ...options);
    };
    // SkSL's `eval` reads the first level.
    const samplings = Object.keys(SAMPLINGS).filter((each) => each !== "mipmap" || !conventions.isSkslEffect);
    this.#tile = choice("tile mode", Object.keys(TILES), conventions.isShadertoy ? "repeat" : "clamp");
    this.#sampling = choice("sampling", samplings, conventions.isShadertoy ? "mipmap" : "linear");
    const file = make("input", { type: "file", accept: "image/*", ariaLabel: `${name} picture` });
    file.onchange = () => this.load(file.files?.[0]);
    const button = make("label", { className: "file" }, "Choose or drop…", file);
    const title = make("code", { title: name }, name);
    this.row = make("div", { className: "control child" }, title, this.#thumbnail, button, this.#tile, this.#sampling);
    acceptDrops(this.row, (dropped) => this.load(dropped));
  }

  async load(file: File | undefined): Promise<void> {
    if (!file) return;
    const image = make("img", { src: URL.createObjectURL(file) });
    try {
      await image.decode();
    } catch {
      URL.revokeObjectURL(image.src);
      return notify(`${file.name} is no picture that this browser can read.`);
    }
    URL.revokeObjectURL(this.#thumbnail.src);
    [this.#picture, this.#thumbnail.src] = [image, image.src];
    this.onChange();
  }

  /** SkSL reads its children in pixels, so there the picture is made to cover the canvas. */
  texture(canvas: HTMLCanvasElement, maxSide: number): Texture {
    const { width, height } = this.#picture;
    const shrink = maxSide / Math.max(width, height);
    let image = this.#picture;
    if (this.conventions.isSkslEffect) image = cover(image, canvas.width, canvas.height);
    else if (shrink < 1) image = cover(image, Math.ceil(width * shrink), Math.ceil(height * shrink));
    const [tile, sampling] = [this.#tile.value as Texture["tile"], this.#sampling.value as Texture["sampling"]];
    return { image, isPremultiplied: !this.conventions.isShadertoy, tile, sampling };
  }
}

export function acceptDrops(element: HTMLElement, onDrop: (file: File | undefined) => void): void {
  element.ondragover = element.ondragleave = element.ondrop = (event) => {
    event.preventDefault();
    event.stopPropagation();
    element.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") onDrop(event.dataTransfer?.files[0]);
  };
}

function blank(width: number, height: number): CanvasRenderingContext2D {
  return make("canvas", { width, height }).getContext("2d") as CanvasRenderingContext2D;
}

function cover(picture: Picture, width: number, height: number): HTMLCanvasElement {
  const context = blank(width, height);
  const scale = Math.max(width / picture.width, height / picture.height);
  const [across, down] = [picture.width * scale, picture.height * scale];
  context.imageSmoothingQuality = "high";
  context.drawImage(picture, (width - across) / 2, (height - down) / 2, across, down);
  return context.canvas;
}

/** What a child shows until it is given a picture: a lake at sunset. */
function placeholder(): HTMLCanvasElement {
  const context = blank(1024, 512);
  const sky = context.createLinearGradient(0, 0, 0, 512);
  const stops = { 0: "#1d2f6b", 0.35: "#b45a86", 0.6: "#ffc679", 0.61: "#d98a6c", 1: "#122a4d" };
  for (const [at, colour] of Object.entries(stops)) sky.addColorStop(Number(at), colour);
  const shapes: [string | CanvasGradient, string][] = [
    [sky, "M0 0H1024V512H0"],
    ["#fff6d8", "M540 210a62 62 0 1 0 0-1"],
    ["#74487a", "M0 310V220l130-95 110 90 90-55 170 150M640 310l150-120 70 50 80-75 84 70v75"],
    ["#2b2650", "M0 310V270l90-45 110 55 70-25 110 55M780 310l120-55 124 30v25"],
    ["#ffe2a8", "M535 326h135v7H535M552 350h100v7H552M568 376h68v7h-68M582 404h40v7h-40"],
    ["#fdfdf5", "M330 420V315l62 105M322 420v-80l-42 80"],
    ["#c2391d", "M268 427h138l-22 24h-96"],
  ];
  for (const [style, path] of shapes) {
    context.fillStyle = style;
    context.fill(new Path2D(path));
  }
  return context.canvas;
}
