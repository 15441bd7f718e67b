// Vectors, quaternions and matrices. Matrices are column-major, as WebGL takes them.

/** @typedef {[number, number, number]} Vector */
/** @typedef {[number, number, number, number]} Quaternion */
/** @typedef {{ origin: Vector, direction: Vector }} Ray */

/** @type {(a: Vector, b: Vector) => Vector} */
export const add = (a, b) => [a[0] + b[0], a[1] + b[1], a[2] + b[2]];

/** @type {(a: Vector, b: Vector) => Vector} */
export const subtract = (a, b) => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];

/** @type {(a: Vector, factor: number) => Vector} */
export const scale = (a, factor) => [a[0] * factor, a[1] * factor, a[2] * factor];

/** @type {(a: Vector, b: Vector) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(a: Vector, b: Vector) => Vector} */
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

/** @type {(a: Vector) => number} */
export const length = (a) => Math.sqrt(dot(a, a));

/** @type {(a: Vector) => Vector} */
export const unit = (a) => scale(a, 1 / (length(a) || 1));

/** @type {(a: Vector, b: Vector, share: number) => Vector} */
export const between = (a, b, share) => add(a, scale(subtract(b, a), share));

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @type {(turn: Quaternion) => Quaternion} */
export const inverse = (turn) => [-turn[0], -turn[1], -turn[2], turn[3]];

/** @type {(turn: Quaternion, a: Vector) => Vector} */
export function rotate([x, y, z, w], a) {
  const twice = scale(cross([x, y, z], a), 2);
  return add(add(a, scale(twice, w)), cross([x, y, z], twice));
}

/** @type {(second: Quaternion, first: Quaternion) => Quaternion} */
export function after([ax, ay, az, aw], [bx, by, bz, bw]) {
  const axis = add(add(scale([bx, by, bz], aw), scale([ax, ay, az], bw)), cross([ax, ay, az], [bx, by, bz]));
  return [...axis, aw * bw - ax * bx - ay * by - az * bz];
}

/**
 * The shortest turn that takes y to a unit vector.
 * @type {(direction: Vector) => Quaternion}
 */
export function upTo([x, y, z]) {
  const size = Math.sqrt(2 + 2 * y);
  return size < 1e-6 ? [1, 0, 0, 0] : [z / size, 0, -x / size, size / 2];
}

/**
 * Where a ray meets a plane, or null if it points away.
 * @type {(ray: Ray, point: Vector, normal: Vector) => Vector | null}
 */
export function meetPlane({ origin, direction }, point, normal) {
  const distance = dot(subtract(point, origin), normal) / dot(direction, normal);
  return distance > 0 && Number.isFinite(distance) ? add(origin, scale(direction, distance)) : null;
}

/**
 * The matrix whose rows are these affine functions, each a gradient and a constant.
 * @type {(rows: [Vector, number][]) => Float32Array}
 */
export function fromRows(rows) {
  const matrix = new Float32Array(16);
  rows.forEach(([gradient, constant], row) => {
    [...gradient, constant].forEach((value, column) => (matrix[4 * column + row] = value));
  });
  return matrix;
}
