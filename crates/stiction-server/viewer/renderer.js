// Draws the batches: into the shadow map, lit, and then the overlay on top.

import { Batch } from "./batch.js";
import { cross, dot, fromRows, scale, unit } from "./math.js";
import * as meshes from "./meshes.js";
import { DEPTH, LIT, OVERLAY, VERTEX } from "./shaders.js";

/** @import { Camera } from "./camera.js" */
/** @import { Vector } from "./math.js" */
/** @import { Surface } from "./surface.js" */

const SHADOW_PIXELS = 2048;
const SUN = unit([0.52, 0.78, 0.26]);

/** @type {Vector} */
const SKY = [0.9, 0.925, 0.95];

/** @type {(gl: WebGL2RenderingContext, fragment: string) => WebGLProgram} */
function link(gl, fragment) {
  const program = gl.createProgram();
  for (const [kind, source] of /** @type {const} */ ([
    [gl.VERTEX_SHADER, VERTEX],
    [gl.FRAGMENT_SHADER, fragment],
  ])) {
    const shader = /** @type {WebGLShader} */ (gl.createShader(kind));
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS) && !gl.isContextLost()) {
    const logs = gl.getAttachedShaders(program)?.map((shader) => gl.getShaderInfoLog(shader));
    throw new Error(`A shader does not compile: ${gl.getProgramInfoLog(program)} ${logs?.join(" ")}`);
  }
  return program;
}

/** @type {(gl: WebGL2RenderingContext, sides: number) => Record<"box" | "round" | "cylinder", Batch>} */
const solids = (gl, sides) => ({
  box: new Batch(gl, meshes.box()),
  round: new Batch(gl, meshes.round(sides)),
  cylinder: new Batch(gl, meshes.cylinder(sides)),
});

export class Renderer {
  #gl;
  #programs;
  /** @type {Map<WebGLProgram, Record<string, WebGLUniformLocation | null>>} */
  #uniforms = new Map();
  #shadowTarget;
  /** @type {Record<"opaque" | "clear", Map<Surface, Batch>>} */
  #surfaces = { opaque: new Map(), clear: new Map() };

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    this.#programs = { depth: link(gl, DEPTH), lit: link(gl, LIT), overlay: link(gl, OVERLAY) };
    /** Bodies that are large on the screen, those that are small, and those that can be seen through. */
    this.fine = solids(gl, 48);
    this.coarse = solids(gl, 12);
    this.clear = solids(gl, 32);
    this.planes = new Batch(gl, meshes.plane());
    /** Springs and rods, which bodies can hide. */
    this.wires = new Batch(gl, meshes.cylinder(6));
    this.overlay = {
      tubes: new Batch(gl, meshes.cylinder(8)),
      cones: new Batch(gl, meshes.cone(16)),
      dots: new Batch(gl, meshes.round(16)),
    };
    const shadows = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, shadows);
    gl.texStorage2D(gl.TEXTURE_2D, 1, gl.DEPTH_COMPONENT24, SHADOW_PIXELS, SHADOW_PIXELS);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE);
    this.#shadowTarget = gl.createFramebuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#shadowTarget);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.TEXTURE_2D, shadows, 0);
    gl.enable(gl.DEPTH_TEST);
    gl.enable(gl.CULL_FACE);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
  }

  /**
   * The batch for a surface. It is kept for as long as each picture uses it.
   * @type {(surface: Surface, isClear: boolean) => Batch}
   */
  batchOf(surface, isClear) {
    const known = this.#surfaces[isClear ? "clear" : "opaque"];
    const batch = known.get(surface) ?? new Batch(this.#gl, meshes.faceted(surface));
    known.set(surface, batch);
    return batch;
  }

  /** @param {Map<Surface, Batch>} known */
  #inUse(known) {
    for (const [surface, batch] of known) {
      if (batch.count === 0) {
        batch.release();
        known.delete(surface);
      }
    }
    return [...known.values()];
  }

  /**
   * Draws what the batches hold, and empties them. Returns the number of draw calls.
   * @param {Camera} camera
   * @param {number} gridStep Metres between the lines on the ground.
   * @param {number} fading How far to pale the bodies, so that the overlay stands out.
   */
  draw(camera, gridStep, fading) {
    const gl = this.#gl;
    const opaque = [...Object.values(this.fine), ...Object.values(this.coarse), this.wires];
    const surfaces = this.#inUse(this.#surfaces.opaque);
    const [clear, overlay] = [
      [...Object.values(this.clear), ...this.#inUse(this.#surfaces.clear)],
      Object.values(this.overlay),
    ];
    const all = [...opaque, ...surfaces, this.planes, ...clear, ...overlay];
    const drawAll = (/** @type {Batch[]} */ batches) => batches.reduce((calls, batch) => calls + batch.draw(), 0);
    const drawSurfaces = () => {
      // A mesh has two sides.
      gl.disable(gl.CULL_FACE);
      const calls = drawAll(surfaces);
      gl.enable(gl.CULL_FACE);
      return calls;
    };
    all.forEach((batch) => batch.upload());

    const { shadowProjection, shadowTexel } = shadowView(camera);
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#shadowTarget);
    gl.viewport(0, 0, SHADOW_PIXELS, SHADOW_PIXELS);
    gl.clear(gl.DEPTH_BUFFER_BIT);
    this.#use(this.#programs.depth, { projection: shadowProjection });
    let calls = drawAll(opaque) + drawSurfaces();

    const [projection, eye, range] = [camera.projection(), camera.eye(), camera.range()];
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.clearColor(...SKY, 1);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    const light = { sun: SUN, sky: SKY, shadowProjection, shadowTexel };
    this.#use(this.#programs.lit, { projection, eye, range, gridStep, fading, ...light });
    calls += drawAll([...opaque, this.planes]) + drawSurfaces();
    gl.enable(gl.BLEND);
    gl.depthMask(false);
    calls += drawAll(clear);
    gl.depthMask(true);
    gl.clear(gl.DEPTH_BUFFER_BIT);
    this.#use(this.#programs.overlay, { projection, eye });
    calls += drawAll(overlay);
    gl.disable(gl.BLEND);
    all.forEach((batch) => (batch.count = 0));
    return calls;
  }

  /** @type {(program: WebGLProgram, uniforms: Record<string, number | Vector | Float32Array>) => void} */
  #use(program, uniforms) {
    const gl = this.#gl;
    const places = this.#uniforms.get(program) ?? {};
    this.#uniforms.set(program, places);
    gl.useProgram(program);
    for (const [name, value] of Object.entries(uniforms)) {
      const place = (places[name] ??= gl.getUniformLocation(program, name));
      if (typeof value === "number") {
        gl.uniform1f(place, value);
      } else if (Array.isArray(value)) {
        gl.uniform3fv(place, value);
      } else {
        gl.uniformMatrix4fv(place, false, value);
      }
    }
  }
}

/**
 * The sun's view of what the camera looks at. It moves by whole texels and grows in steps, or shadows would shimmer.
 * @param {Camera} camera
 */
function shadowView(camera) {
  const reach = 2 ** (Math.ceil(3 * Math.log2(camera.distance * Math.max(1, camera.aspect / 1.6))) / 3);
  const shadowTexel = (2 * reach) / SHADOW_PIXELS;
  const right = unit(cross([0, 1, 0], SUN));
  /** @type {(axis: Vector, half: number) => [Vector, number]} */
  const row = (axis, half) => [
    scale(axis, 1 / half),
    (-Math.round(dot(camera.target, axis) / shadowTexel) * shadowTexel) / half,
  ];
  const rows = [row(right, reach), row(cross(SUN, right), reach), row(scale(SUN, -1), 4 * reach)];
  return { shadowProjection: fromRows([...rows, [[0, 0, 0], 1]]), shadowTexel };
}
