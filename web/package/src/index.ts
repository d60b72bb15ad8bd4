import { Compiler } from "./compiler.js";

export { CompileError, Compiler } from "./compiler.js";
export type * from "./reflection.js";
export type * from "./types.js";

/** The compiler's WebAssembly: its address, its bytes, or a module that has been compiled already. */
export type Wasm = string | URL | BufferSource | WebAssembly.Module;

/**
 * Loads the compiler. Keep it: all that it does afterwards is synchronous and quick.
 *
 * By default it takes the file `hachure.wasm` beside this module.
 */
export async function load(wasm: Wasm = new URL("hachure.wasm", import.meta.url)): Promise<Compiler> {
  if (typeof wasm === "string" || wasm instanceof URL) {
    const response = await fetch(wasm);
    if (!response.ok) throw new Error(`cannot load ${String(wasm)}: status ${response.status}`);
    return load(await response.arrayBuffer());
  }
  return new Compiler(wasm instanceof WebAssembly.Module ? wasm : await WebAssembly.compile(wasm));
}
