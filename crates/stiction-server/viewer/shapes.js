// A body's shape, read from a scene's form of it into the pieces that are drawn.

import { add, length, rotate, subtract } from "./math.js";
import { Surface } from "./surface.js";

/** @import { Quaternion, Vector } from "./math.js" */

/**
 * @typedef {object} Form
 * @property {"box" | "round" | "cylinder" | "plane" | "point" | "hull" | "ground" | "compound"} solid
 * @property {number[]} size Half extents, and a capsule's half height.
 * @property {Vector} middle The point that `radius` is measured from, in its own axes.
 * @property {number} radius
 * @property {Surface} [surface] For a hull, or for ground: a mesh or a height field.
 * @property {Piece[]} [parts] For a compound, in its own axes.
 */

/** @typedef {Form & { position: Vector, rotation: Quaternion }} Piece */

/** @type {Vector} */
const ORIGIN = [0, 0, 0];

/** Equal hulls share one surface, and so one draw call. It remembers this many. */
const MOST_HULLS = 1000;

/** @type {Map<string, Surface>} */
const hulls = new Map();

/** @type {(vertices: Vector[], triangles: number[][]) => Surface} */
function hull(vertices, triangles) {
  const key = String(vertices);
  const surface = hulls.get(key) ?? new Surface(vertices, triangles);
  if (hulls.size >= MOST_HULLS) {
    hulls.clear();
  }
  hulls.set(key, surface);
  return surface;
}

/** @type {(field: { size: number[], heights: number[][] }) => Vector[]} */
const grid = ({ size: [wide, deep], heights }) =>
  heights.flatMap((row, z) =>
    row.map(
      (y, x) =>
        /** @type {Vector} */ ([wide * (x / (row.length - 1) - 0.5), y, deep * (z / (heights.length - 1) - 0.5)]),
    ),
  );

/**
 * It takes the triangles that it needs off the front of `surfaces`. `centre` is that of mass.
 * @type {(shape: any, surfaces: number[][][], centre?: Vector) => Form}
 */
export function measure(shape, surfaces, centre = ORIGIN) {
  const size = [1, 1, 1, 0];
  if (shape?.compound) {
    /** @type {Piece[]} */
    const parts = shape.compound.map((/** @type {any} */ part) => ({ ...part, ...measure(part.shape, surfaces) }));
    const reach = (/** @type {Piece} */ part) =>
      length(subtract(add(part.position, rotate(part.rotation, part.middle)), centre)) + part.radius;
    return { solid: "compound", size, middle: centre, radius: Math.max(...parts.map(reach)), parts };
  }
  if (shape?.hull) {
    const surface = hull(shape.hull, surfaces.shift() ?? []);
    const radius = Math.max(...surface.vertices.map((vertex) => length(subtract(vertex, centre))));
    return { solid: "hull", size, middle: centre, radius, surface };
  }
  if (shape?.mesh || shape?.height_field) {
    const surface = new Surface(
      shape.mesh?.vertices ?? grid(shape.height_field),
      shape.mesh?.triangles ?? surfaces.shift(),
    );
    return { solid: "ground", size, middle: surface.bounds.centre, radius: surface.bounds.radius, surface };
  }
  if (shape?.box) {
    const half = shape.box.map((/** @type {number} */ edge) => edge / 2);
    return { solid: "box", size: [...half, 0], middle: ORIGIN, radius: Math.hypot(...half) };
  }
  const { radius, height } = shape?.capsule ?? shape?.cylinder ?? { radius: shape?.sphere ?? 0, height: 0 };
  if (shape?.cylinder) {
    return {
      solid: "cylinder",
      size: [radius, height / 2, radius, 0],
      middle: ORIGIN,
      radius: Math.hypot(radius, height / 2),
    };
  }
  const solid = shape === "plane" ? "plane" : radius > 0 ? "round" : "point";
  return {
    solid,
    size: [radius, radius, radius, height / 2],
    middle: ORIGIN,
    radius: solid === "plane" ? Infinity : radius + height / 2,
  };
}
