import type { Reflection } from "./reflection.js";
import type {
  Code,
  Conventions,
  Diagnostic,
  Dialect,
  EffectOutput,
  Kind,
  LinkOptions,
  Options,
  Output,
  Program,
  Role,
  Source,
  Target,
} from "./types.js";

/** What the crate `hachure-wasm` exports. */
interface Exports {
  memory: WebAssembly.Memory;
  add_input(length: number): number;
  run(): number;
  output_address(index: number): number;
  output_length(index: number): number;
}

/** That crate's reply, and the code of each stage. */
interface Reply {
  misuse: string | null;
  refused: boolean;
  diagnostics: Diagnostic[];
  stages: Kind[];
  reflection: Reflection | null;
  conventions: Conventions;
  roles: [string, Role][];
  dialect: Dialect | null;
  code: Uint8Array<ArrayBuffer>[];
}

const encoder = new TextEncoder();
const decoder = new TextDecoder();

/** A shader was refused. The message has a line for each diagnostic. */
export class CompileError extends Error {
  override readonly name = "CompileError";

  /** The errors, of which there is at least one, and any warnings. */
  readonly diagnostics: Diagnostic[];

  constructor(diagnostics: Diagnostic[]) {
    super(diagnostics.map(describe).join("\n"));
    this.diagnostics = diagnostics;
  }
}

function describe({ source, position, severity, message, help }: Diagnostic): string {
  const place = position ? `${position.file}:${position.line}:${position.column}` : source;
  return `${place}: ${severity}: ${message}${help ? ` (${help})` : ""}`;
}

/**
 * Compiles shaders. `load` makes one.
 *
 * Its methods throw a `CompileError` for a shader that is refused, and a `TypeError` for an option that is unknown or
 * cannot apply.
 */
export class Compiler {
  readonly #module: WebAssembly.Module;
  #exports: Exports | undefined;

  constructor(module: WebAssembly.Module) {
    this.#module = module;
  }

  /** Compiles one shader. */
  compile<T extends Target>(source: Source, options: Options<T>): Output<T> {
    const reply = this.#call("compile", [source], options);
    return { code: decode(options.target, reply.code[0]), ...summarize(reply) };
  }

  /** Compiles the stages of a program together, so that their varyings and resources agree. */
  link<T extends Target>(sources: Source[], options: LinkOptions<T>): Program<T> {
    const reply = this.#call("link", sources, options);
    const stages = reply.stages.map((kind, index) => [kind, decode(options.target, reply.code[index])] as const);
    return { stages: Object.fromEntries(stages), ...summarize(reply) };
  }

  /** The interface of a shader, as it is in the code for a target. */
  reflect(source: Source, options: Options): Reflection {
    return this.#call("compile", [source], { ...options, reflect: true }).reflection as Reflection;
  }

  /**
   * Compiles an effect in any language into a fragment shader that needs no varying. It takes the first row of the
   * target and of each texture to be the top one.
   */
  compileEffect<T extends Target>(source: Source, options: Options<T>): EffectOutput<T> {
    const reply = this.#call("effect", [source], { ...options, reflect: true });
    return {
      code: decode(options.target, reply.code[0]),
      warnings: reply.diagnostics,
      reflection: reply.reflection as Reflection,
      conventions: reply.conventions,
      roles: new Map(reply.roles),
    };
  }

  /** The host that some text seems to be an effect for, if it is Shadertoy, WebGL 1 or Flutter. */
  guessDialect(code: string): Dialect | undefined {
    return this.#call("guess", [{ code }], {}).dialect ?? undefined;
  }

  #call(job: string, sources: Source[], options: object): Reply {
    if (job !== "guess" && !(options as Partial<Options>).target) throw new TypeError("the options need a `target`");
    // A source's other fields follow its code.
    const described = sources.flatMap(({ code, ...rest }) => [["code", "", code], ...settings(rest)]);
    const inputs = [["job", "", job], ...settings(options), ...described].flat().map(toBytes);
    const [json, ...code] = this.#run(inputs);
    const reply: Reply = { ...(JSON.parse(decoder.decode(json)) as Reply), code };
    if (reply.misuse !== null) throw new TypeError(reply.misuse);
    if (reply.refused) throw new CompileError(reply.diagnostics);
    return reply;
  }

  #run(inputs: Uint8Array[]): Uint8Array<ArrayBuffer>[] {
    const wasm = (this.#exports ??= new WebAssembly.Instance(this.#module).exports as unknown as Exports);
    const view = (address: number, length: number) => new Uint8Array(wasm.memory.buffer, address >>> 0, length);
    try {
      for (const input of inputs) view(wasm.add_input(input.length), input.length).set(input);
      const output = (_: unknown, index: number) => view(wasm.output_address(index), wasm.output_length(index)).slice();
      return Array.from({ length: wasm.run() }, output);
    } catch (cause) {
      // A trap leaves the memory in no known state, so the next call starts afresh.
      this.#exports = undefined;
      throw new Error("hachure ran out of memory or met a bug of its own", { cause });
    }
  }
}

/** The fields of an object, as a name, a key and a value each. A field that is a table gives one for each entry. */
function settings(fields: object): string[][] {
  return Object.entries(fields).flatMap(([name, value]: [string, unknown]) => {
    if (value === undefined || value === null) return [];
    if (typeof value !== "object" || Array.isArray(value)) return [[name, "", String(value)]];
    return Object.entries(value).map(([key, each]) => [name, key, String(each)]);
  });
}

function toBytes(value: Source["code"]): Uint8Array {
  if (typeof value === "string") return encoder.encode(value);
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  throw new TypeError("a source needs `code`: a string, an ArrayBuffer or a typed array");
}

function decode<T extends Target>(target: T, bytes = new Uint8Array()): Code<T> {
  return (target === "spirv" ? new Uint32Array(bytes.buffer) : decoder.decode(bytes)) as Code<T>;
}

function summarize({ diagnostics, reflection }: Reply): Omit<Output, "code"> {
  return reflection ? { warnings: diagnostics, reflection } : { warnings: diagnostics };
}
