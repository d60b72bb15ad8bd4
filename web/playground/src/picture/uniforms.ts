// An effect's uniforms: where their numbers lie in their blocks, what they start as, and their controls.

import type { EffectOutput, Member, Role } from "hachure";
import { make } from "../dom.js";

/** A uniform with more numbers than this gets no control. */
const MAX_FIELDS = 16;

interface Slot {
  offset: number;
  /** The first letter of its type. */
  scalar: string;
}

export interface Uniform {
  name: string;
  block: string;
  slots: Slot[];
  role: Role | undefined;
  initial: number[];
  isColour: boolean;
}

/** The uniforms that the code uses. */
export function listUniforms({ reflection, roles }: EffectOutput, code: string): Uniform[] {
  return reflection.blocks.flatMap((block) =>
    block.members.filter(({ used }) => used).map((member) => {
      const name = reflection.renamed.find(({ to }) => to === member.name)?.from ?? member.name;
      const slots = slotsOf(member, 0);
      const given = reflection.uniforms.find((each) => each.name === member.name)?.default ?? hintOf(name, code);
      const initial = slots.map((_, index) => given[given.length === 1 ? 0 : index] ?? 0);
      const isNamedColour = reflection.effect?.color_uniforms?.includes(member.name) || /colou?r|tint/i.test(name);
      const isColour = isNamedColour && /^vec[34]$/.test(member.type);
      return { name, block: block.name, slots, role: roles.get(member.name), initial, isColour };
    }),
  );
}

function slotsOf(member: Member, base: number): Slot[] {
  const lengths = Array.from(member.type.matchAll(/\[(\d+)\]/g), (match) => Number(match[1]));
  const spread = (starts: number[], count: number, stride = 0) =>
    starts.flatMap((start) => Array.from({ length: count }, (_, index) => start + index * stride));
  let starts = [base + (member.offset ?? 0)];
  for (const [level, length] of lengths.entries()) starts = spread(starts, length, member.array_strides?.[level]);
  const { members } = member;
  if (members) return starts.flatMap((start) => members.flatMap((each) => slotsOf(each, start)));

  const [, kind = "", first = "1", second = first] = /^([a-z]+)(\d)?(?:x(\d))?/.exec(member.type) ?? [];
  const [across, down] = member.row_major ? [4, member.matrix_stride] : [member.matrix_stride, 4];
  if (kind === "mat") starts = spread(starts, Number(first), across);
  return spread(starts, Number(second), down).map((offset) => ({ offset, scalar: kind.charAt(0) }));
}

/** The numbers in a comment such as `uniform vec2 centre; // = vec2(0.5, 1)`. */
function hintOf(name: string, code: string): number[] {
  const comment = new RegExp(`\\b${name.replace(/\W/g, "")}\\s*;[ \\t]*//[ \\t]*=([^;\\n]*)`).exec(code)?.[1] ?? "";
  const numbers = comment.replace(/true/g, "1").replace(/false/g, "0").match(/(?<![\w.])-?(\d+\.?\d*|\.\d+)(e-?\d+)?/g);
  return numbers?.map(Number) ?? [];
}

export function write(block: DataView, { slots }: Uniform, numbers: number[]): void {
  slots.forEach(({ offset, scalar }, index) => {
    const number = numbers[index] ?? 0;
    if ("iub".includes(scalar)) block.setInt32(offset, number, true);
    else block.setFloat32(offset, number, true);
  });
}

/** A row with a field for each number, and a slider or a colour picker where that suits. */
export function makeControl(uniform: Uniform, start: number[], onChange: (numbers: number[]) => void): HTMLElement {
  const { name, slots, isColour } = uniform;
  const row = make("div", { className: "control" }, make("code", { title: name }, name));
  if (slots.length > MAX_FIELDS) {
    row.append(`${slots.length} numbers, which is too many to set here`);
    return row;
  }
  const numbers = [...start];
  const isWhole = slots.every(({ scalar }) => "iub".includes(scalar));
  const fields = numbers.map((_, index) => {
    const ariaLabel = numbers.length === 1 ? name : `${name} ${index + 1}`;
    return make("input", { type: "number", step: isWhole ? "1" : "any", ariaLabel });
  });
  const slider = make("input", { type: "range", ariaLabel: `${name} slider` });
  const picker = make("input", { type: "color", ariaLabel: `${name} colour` });

  /** Brings every input up to date, but for the one that is being used. */
  const show = (busy?: HTMLInputElement) => {
    fields.forEach((field, index) => {
      if (field !== busy) field.value = String(Number(numbers[index]?.toPrecision(5)));
    });
    const [first = 0] = numbers;
    if (busy !== slider) {
      const reach = Math.abs(first) <= 1 && !isWhole ? 1 : Math.max(10, 3 * Math.abs(first));
      Object.assign(slider, { min: first < 0 ? -reach : 0, max: reach, step: isWhole ? 1 : reach / 100, value: first });
    }
    const byte = (number: number) => Math.round(255 * Math.min(Math.max(number, 0), 1)).toString(16).padStart(2, "0");
    if (isColour && busy !== picker) picker.value = `#${numbers.slice(0, 3).map(byte).join("")}`;
  };
  const listen = (input: HTMLInputElement, first: number, read: () => number[]) => {
    input.oninput = () => {
      const entered = read();
      if (!entered.every(Number.isFinite)) return;
      numbers.splice(first, entered.length, ...entered);
      show(input);
      onChange([...numbers]);
    };
  };
  fields.forEach((field, index) => listen(field, index, () => [field.valueAsNumber]));
  listen(slider, 0, () => [slider.valueAsNumber]);
  listen(picker, 0, () => [1, 3, 5].map((at) => Number((parseInt(picker.value.slice(at, at + 2), 16) / 255).toFixed(3))));
  show();
  row.append(...(isColour ? [picker] : numbers.length === 1 ? [slider] : []), ...fields);
  return row;
}
