// The time and the mouse, as an effect's uniforms see them.

import type { Role } from "hachure";
import { byId } from "../dom.js";

/** How far an arrow key moves the mouse, as a part of the picture. */
const KEY_STEP = 0.02;
const ARROWS: Record<string, Point> = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** A place from (0, 0) at the top left to (1, 1). */
type Point = [number, number];

export const CLOCK_ROLES: (Role | undefined)[] = ["time", "timeDelta", "frame", "date", "channelTime"];

export class Inputs {
  isPlaying = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  #seconds = 0;
  #delta = 1 / 60;
  #frame = 0;
  #lastTick: number | undefined;
  #hover: Point | undefined;
  #drag: Point | undefined;
  #press: Point | undefined;
  #isDown = false;
  /** The press that the latest frame has seen, and whether it was the first to. */
  #seenPress: Point | undefined;
  #isClick = false;
  readonly #time = byId<HTMLInputElement>("time");

  constructor(
    private readonly canvas: HTMLCanvasElement,
    onChange: () => void,
  ) {
    const on = <K extends keyof HTMLElementEventMap>(id: string, type: K, act: (event: HTMLElementEventMap[K]) => void) =>
      byId(id).addEventListener(type, (event) => (act(event), onChange()));
    on("play", "click", () => this.#play(!this.isPlaying));
    on("restart", "click", () => this.restart());
    on("time", "pointerdown", () => this.#play(false));
    on("time", "keydown", ({ key }) => this.#play(this.isPlaying && ["Tab", "Shift"].includes(key)));
    on("time", "input", () => {
      this.#play(false);
      this.#seconds = this.#time.valueAsNumber || 0;
    });
    on("canvas", "pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#hover = this.#drag = this.#press = this.#placeOf(event);
      this.#isDown = true;
    });
    on("canvas", "pointermove", (event) => {
      this.#hover = this.#placeOf(event);
      if (this.#isDown) this.#drag = this.#hover;
    });
    on("canvas", "lostpointercapture", () => (this.#isDown = false));
    on("canvas", "keydown", (event) => {
      const [step, [x, y]] = [ARROWS[event.key], this.#drag ?? [0.5, 0.5]];
      if (!step) return;
      event.preventDefault();
      this.#hover = this.#drag = [x + KEY_STEP * step[0], y + KEY_STEP * step[1]];
      if (!this.#isDown) [this.#press, this.#isDown] = [this.#drag, true];
    });
    on("canvas", "keyup", () => (this.#isDown = false));
    this.#play(this.isPlaying);
  }

  restart(): void {
    [this.#seconds, this.#frame, this.#lastTick, this.#time.value] = [0, 0, undefined, "0.00"];
    this.#hover = this.#drag = this.#press = undefined;
  }

  /** Moves on to the next frame, if the time runs. */
  tick(now: number): void {
    [this.#isClick, this.#seenPress] = [this.isPlaying && this.#press !== this.#seenPress, this.#press];
    if (this.isPlaying && this.#lastTick !== undefined) {
      // After a long wait, as in a hidden tab, it goes on where it was.
      this.#delta = Math.min((now - this.#lastTick) / 1000, 0.25);
      this.#seconds += this.#delta;
      this.#frame++;
      this.#time.value = this.#seconds.toFixed(2);
    }
    this.#lastTick = this.isPlaying ? now : undefined;
  }

  /** The value of a uniform of `count` numbers that has a role. */
  numbersOf(role: Role, count: number, isBottomUp: boolean): number[] {
    const { width, height } = this.canvas;
    const inPixels = (place?: Point): Point =>
      place ? [place[0] * width, (isBottomUp ? 1 - place[1] : place[1]) * height] : [0, 0];
    const [pressX, pressY] = inPixels(this.#press);
    const press = [this.#isDown ? pressX : -pressX, this.#isClick ? pressY : -pressY];
    const now = new Date();
    const values: Record<Role, number[]> = {
      resolution: [width, height, 1],
      time: [this.#seconds],
      timeDelta: [this.#delta],
      frameRate: [1 / this.#delta],
      frame: [this.#frame],
      // Shadertoy's mouse moves only while it is down, and then has a positive z. Its w is positive for one frame.
      mouse: count === 2 ? inPixels(this.#hover) : [...inPixels(this.#drag), ...press],
      date: [now.getFullYear(), now.getMonth(), now.getDate(), (now.getTime() - new Date(now).setHours(0, 0, 0, 0)) / 1000],
      channelTime: Array<number>(4).fill(this.#seconds),
      sampleRate: [44100],
      keepsAlpha: [0],
    };
    return values[role];
  }

  #play(isPlaying: boolean): void {
    this.isPlaying = isPlaying;
    byId("play").textContent = isPlaying ? "Pause" : "Play";
  }

  #placeOf({ offsetX, offsetY }: PointerEvent): Point {
    return [offsetX / this.canvas.clientWidth, offsetY / this.canvas.clientHeight];
  }
}
