// Every instance of one mesh, drawn in one call.

import { VERTEX_FLOATS } from "./meshes.js";

/** @import { Mesh } from "./meshes.js" */

/** Place and style, turn, size, colour, and how far the markings have slid. */
const PARTS = [4, 4, 4, 4, 3];
const INSTANCE_FLOATS = 19;

export class Batch {
  count = 0;
  #data = new Float32Array(64 * INSTANCE_FLOATS);
  #gl;
  #array;
  #buffer;
  #meshBuffers;
  #indices;
  #indexType;

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {Mesh} mesh
   */
  constructor(gl, mesh) {
    this.#gl = gl;
    this.#array = gl.createVertexArray();
    this.#indices = mesh.indices.length;
    this.#indexType = mesh.indices instanceof Uint32Array ? gl.UNSIGNED_INT : gl.UNSIGNED_SHORT;
    this.#meshBuffers = [gl.createBuffer(), gl.createBuffer()];
    gl.bindVertexArray(this.#array);
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, this.#meshBuffers[0]);
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, mesh.indices, gl.STATIC_DRAW);
    gl.bindBuffer(gl.ARRAY_BUFFER, this.#meshBuffers[1]);
    gl.bufferData(gl.ARRAY_BUFFER, mesh.vertices, gl.STATIC_DRAW);
    this.#point(0, [3, 4], VERTEX_FLOATS, 0);
    this.#buffer = gl.createBuffer();
    gl.bindBuffer(gl.ARRAY_BUFFER, this.#buffer);
    this.#point(2, PARTS, INSTANCE_FLOATS, 1);
  }

  /** @type {(first: number, parts: number[], floats: number, divisor: number) => void} */
  #point(first, parts, floats, divisor) {
    let offset = 0;
    for (const [index, size] of parts.entries()) {
      this.#gl.enableVertexAttribArray(first + index);
      this.#gl.vertexAttribPointer(first + index, size, this.#gl.FLOAT, false, 4 * floats, 4 * offset);
      this.#gl.vertexAttribDivisor(first + index, divisor);
      offset += size;
    }
  }

  /**
   * @param {ArrayLike<number>} place
   * @param {ArrayLike<number>} turn
   * @param {ArrayLike<number>} size Half extents, and a capsule's half height.
   * @param {ArrayLike<number>} colour Its opacity is 1 if left out.
   * @param {number} style
   * @param {ArrayLike<number>} [slide]
   */
  add(place, turn, size, colour, style, slide) {
    const at = this.count++ * INSTANCE_FLOATS;
    if (at === this.#data.length) {
      const larger = new Float32Array(2 * at);
      larger.set(this.#data);
      this.#data = larger;
    }
    const data = this.#data;
    for (let axis = 0; axis < 3; axis++) {
      data[at + axis] = place[axis];
      data[at + 4 + axis] = turn[axis];
      data[at + 8 + axis] = size[axis];
      data[at + 12 + axis] = colour[axis];
      data[at + 16 + axis] = slide ? slide[axis] : 0;
    }
    data[at + 3] = style;
    data[at + 7] = turn[3];
    data[at + 11] = size.length > 3 ? size[3] : 0;
    data[at + 15] = colour.length > 3 ? colour[3] : 1;
  }

  release() {
    [...this.#meshBuffers, this.#buffer].forEach((buffer) => this.#gl.deleteBuffer(buffer));
    this.#gl.deleteVertexArray(this.#array);
  }

  upload() {
    if (this.count > 0) {
      this.#gl.bindBuffer(this.#gl.ARRAY_BUFFER, this.#buffer);
      this.#gl.bufferData(this.#gl.ARRAY_BUFFER, this.#data, this.#gl.STREAM_DRAW, 0, this.count * INSTANCE_FLOATS);
    }
  }

  /** Returns the calls that it made. */
  draw() {
    if (this.count === 0) {
      return 0;
    }
    this.#gl.bindVertexArray(this.#array);
    this.#gl.drawElementsInstanced(this.#gl.TRIANGLES, this.#indices, this.#indexType, 0, this.count);
    return 1;
  }
}
