// The files that the bundler turns into modules.

declare module "*.glsl" {
  const text: string;
  export default text;
}

declare module "*.frag" {
  const text: string;
  export default text;
}

declare module "*.comp" {
  const text: string;
  export default text;
}

declare module "*.sksl" {
  const text: string;
  export default text;
}

declare module "*.rtcf" {
  const text: string;
  export default text;
}

declare module "hachure/hachure.wasm" {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}
