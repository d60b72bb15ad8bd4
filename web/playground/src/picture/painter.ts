// Draws a fragment shader over a canvas, with WebGL 2.

const COVER = `#version 300 es
void main() { gl_Position = vec4(gl_VertexID / 2 * 4 - 1, gl_VertexID % 2 * 4 - 1, 0, 1); }`;

/** Its constants. A browser without WebGL 2 has none, and gets no painter. */
const GL = (globalThis.WebGL2RenderingContext ?? {}) as typeof WebGL2RenderingContext;
export const TILES = { clamp: GL.CLAMP_TO_EDGE, repeat: GL.REPEAT, mirror: GL.MIRRORED_REPEAT };
export const SAMPLINGS = { linear: GL.LINEAR, nearest: GL.NEAREST, mipmap: GL.LINEAR_MIPMAP_LINEAR };

export interface Texture {
  image: TexImageSource;
  isPremultiplied: boolean;
  tile: keyof typeof TILES;
  sampling: keyof typeof SAMPLINGS;
}

export class Painter {
  readonly #gl: WebGL2RenderingContext;
  readonly #target: WebGLFramebuffer;
  readonly #pixels: WebGLRenderbuffer;
  #program: WebGLProgram | undefined;
  #code = "";
  #textures: WebGLTexture[] = [];
  #blocks = new Map<string, WebGLBuffer>();

  constructor(private readonly canvas: HTMLCanvasElement) {
    const gl = canvas.getContext("webgl2", { antialias: false, depth: false, preserveDrawingBuffer: true });
    if (!gl) throw new Error("This browser has no WebGL 2, so there is no picture.");
    this.#gl = gl;
    this.#target = gl.createFramebuffer();
    this.#pixels = gl.createRenderbuffer();
  }

  get maxTextureSize(): number {
    return this.#gl.getParameter(GL.MAX_TEXTURE_SIZE) as number;
  }

  hasShader(code: string): boolean {
    return code === this.#code;
  }

  /** Takes a fragment shader. It throws if the browser refuses it. */
  setShader(code: string): void {
    const gl = this.#gl;
    const program = gl.createProgram();
    const logs = [GL.VERTEX_SHADER, GL.FRAGMENT_SHADER].map((stage) => {
      const shader = gl.createShader(stage) as WebGLShader;
      gl.shaderSource(shader, stage === GL.VERTEX_SHADER ? COVER : code);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
      const log = gl.getShaderInfoLog(shader);
      gl.deleteShader(shader);
      return log;
    });
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, GL.LINK_STATUS)) {
      const log = logs.join("") || gl.getProgramInfoLog(program);
      gl.deleteProgram(program);
      throw new Error(`WebGL refuses this shader: ${log}`);
    }
    gl.deleteProgram(this.#program ?? null);
    for (const buffer of this.#blocks.values()) gl.deleteBuffer(buffer);
    this.#blocks.clear();
    gl.useProgram(program);
    [this.#program, this.#code] = [program, code];
  }

  setBlock(name: string, bytes: ArrayBuffer): void {
    const gl = this.#gl;
    const index = gl.getUniformBlockIndex(this.#program as WebGLProgram, name);
    if (index === GL.INVALID_INDEX) return;
    const buffer = this.#blocks.get(name) ?? gl.createBuffer();
    this.#blocks.set(name, buffer);
    gl.uniformBlockBinding(this.#program as WebGLProgram, index, index);
    gl.bindBufferBase(GL.UNIFORM_BUFFER, index, buffer);
    gl.bufferData(GL.UNIFORM_BUFFER, bytes, GL.DYNAMIC_DRAW);
  }

  setTexture(name: string, unit: number, { image, isPremultiplied, tile, sampling }: Texture): void {
    const gl = this.#gl;
    gl.activeTexture(GL.TEXTURE0 + unit);
    gl.bindTexture(GL.TEXTURE_2D, (this.#textures[unit] ??= gl.createTexture()));
    gl.pixelStorei(GL.UNPACK_PREMULTIPLY_ALPHA_WEBGL, isPremultiplied);
    gl.pixelStorei(GL.UNPACK_COLORSPACE_CONVERSION_WEBGL, GL.NONE);
    gl.texImage2D(GL.TEXTURE_2D, 0, GL.RGBA8, GL.RGBA, GL.UNSIGNED_BYTE, image);
    if (sampling === "mipmap") gl.generateMipmap(GL.TEXTURE_2D);
    gl.texParameteri(GL.TEXTURE_2D, GL.TEXTURE_MIN_FILTER, SAMPLINGS[sampling]);
    gl.texParameteri(GL.TEXTURE_2D, GL.TEXTURE_MAG_FILTER, sampling === "nearest" ? GL.NEAREST : GL.LINEAR);
    for (const axis of [GL.TEXTURE_WRAP_S, GL.TEXTURE_WRAP_T]) gl.texParameteri(GL.TEXTURE_2D, axis, TILES[tile]);
    gl.uniform1i(gl.getUniformLocation(this.#program as WebGLProgram, name), unit);
  }

  resize(width: number, height: number): void {
    const gl = this.#gl;
    Object.assign(this.canvas, { width, height });
    gl.bindRenderbuffer(GL.RENDERBUFFER, this.#pixels);
    gl.renderbufferStorage(GL.RENDERBUFFER, GL.RGBA8, width, height);
    gl.bindFramebuffer(GL.FRAMEBUFFER, this.#target);
    gl.framebufferRenderbuffer(GL.FRAMEBUFFER, GL.COLOR_ATTACHMENT0, GL.RENDERBUFFER, this.#pixels);
    gl.viewport(0, 0, width, height);
  }

  /** Draws, and resolves when the GPU is done, so that a slow shader builds up no queue. */
  async draw(): Promise<void> {
    const gl = this.#gl;
    const { width, height } = this.canvas;
    gl.bindFramebuffer(GL.FRAMEBUFFER, this.#target);
    gl.clear(GL.COLOR_BUFFER_BIT);
    gl.drawArrays(GL.TRIANGLES, 0, 3);
    // The shader's first row is the top one, and the canvas's is the bottom one.
    gl.bindFramebuffer(GL.DRAW_FRAMEBUFFER, null);
    gl.blitFramebuffer(0, 0, width, height, 0, height, width, 0, GL.COLOR_BUFFER_BIT, GL.NEAREST);
    const fence = gl.fenceSync(GL.SYNC_GPU_COMMANDS_COMPLETE, 0);
    gl.flush();
    while (fence && gl.getSyncParameter(fence, GL.SYNC_STATUS) === GL.UNSIGNALED) {
      await new Promise((resolve) => setTimeout(resolve, 1));
    }
    gl.deleteSync(fence);
  }
}
