// Unit shapes. A vertex is a position, a normal, and how far along y a capsule's half height moves it.

/** @typedef {{ vertices: Float32Array, indices: Uint16Array | Uint32Array }} Mesh */

export const VERTEX_FLOATS = 7;

/**
 * Turns an outline about y. Each point is a radius, a height, the normal's two parts, and the shift.
 * @type {(outline: number[][], sides: number) => Mesh}
 */
function lathe(outline, sides) {
  const vertices = [];
  const indices = [];
  for (const [ring, [radius, height, outward, upward, shift]] of outline.entries()) {
    for (let side = 0; side <= sides; side++) {
      const [cosine, sine] = [Math.cos((2 * Math.PI * side) / sides), Math.sin((2 * Math.PI * side) / sides)];
      vertices.push(radius * cosine, height, radius * sine, outward * cosine, upward, outward * sine, shift);
      const [here, below] = [ring * (sides + 1) + side, (ring - 1) * (sides + 1) + side];
      if (ring > 0 && side < sides) {
        indices.push(below, here, here + 1, below, here + 1, below + 1);
      }
    }
  }
  return { vertices: new Float32Array(vertices), indices: new Uint16Array(indices) };
}

/**
 * A ball when its half height is zero, and a capsule otherwise.
 * @type {(sides: number) => Mesh}
 */
export function round(sides) {
  const steps = sides / 4;
  const half = (/** @type {number} */ shift) =>
    Array.from({ length: steps + 1 }, (_, step) => {
      const angle = (Math.PI / 2) * (step / steps + Math.min(shift, 0));
      return [Math.cos(angle), Math.sin(angle), Math.cos(angle), Math.sin(angle), shift];
    });
  return lathe([...half(-1), ...half(1)], sides);
}

/** @type {(sides: number) => Mesh} */
export function cylinder(sides) {
  // prettier-ignore
  return lathe([[0, -1, 0, -1, 0], [1, -1, 0, -1, 0], [1, -1, 1, 0, 0], [1, 1, 1, 0, 0], [1, 1, 0, 1, 0], [0, 1, 0, 1, 0]], sides);
}

/** @type {(sides: number) => Mesh} */
export function cone(sides) {
  // prettier-ignore
  return lathe([[0, -1, 0, -1, 0], [1, -1, 0, -1, 0], [1, -1, 0.9, 0.45, 0], [0, 1, 0.9, 0.45, 0]], sides);
}

/** @type {(faces: [number, number][], depth: number) => Mesh} */
function squares(faces, depth) {
  const vertices = [];
  const indices = [];
  for (const [face, [axis, sign]] of faces.entries()) {
    for (const corner of [0, 1, 2, 3]) {
      const vertex = Array(VERTEX_FLOATS).fill(0);
      vertex[axis] = sign * depth;
      vertex[(axis + 1) % 3] = corner === 1 || corner === 2 ? sign : -sign;
      vertex[(axis + 2) % 3] = corner < 2 ? -1 : 1;
      vertex[3 + axis] = sign;
      vertices.push(...vertex);
    }
    indices.push(...[0, 1, 2, 0, 2, 3].map((corner) => 4 * face + corner));
  }
  return { vertices: new Float32Array(vertices), indices: new Uint16Array(indices) };
}

// prettier-ignore
export const box = () => squares([[0, 1], [0, -1], [1, 1], [1, -1], [2, 1], [2, -1]], 1);

export const plane = () => squares([[1, 1]], 0);

/**
 * With no normals, since the shader takes each face's from its slope.
 * @type {(surface: import("./surface.js").Surface) => Mesh}
 */
export function faceted({ vertices, triangles }) {
  const floats = new Float32Array(VERTEX_FLOATS * vertices.length);
  vertices.forEach((vertex, index) => floats.set(vertex, VERTEX_FLOATS * index));
  return { vertices: floats, indices: new Uint32Array(triangles.flat()) };
}
