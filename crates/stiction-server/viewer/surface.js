// The triangles of a hull, a mesh or a height field, in its own axes.

import { add, between, clamp, cross, dot, length, scale, subtract } from "./math.js";

/** @import { Ray, Vector } from "./math.js" */

/** Triangles that share a bounding ball. Neighbours in a list are mostly neighbours in space. */
const RUN = 64;

/** @type {(points: Vector[]) => { centre: Vector, radius: number, low: Vector, high: Vector }} */
function bounds(points) {
  const [low, high] = [Math.min, Math.max].map(
    (most) =>
      /** @type {Vector} */ (
        [0, 1, 2].map((axis) => points.reduce((end, point) => most(end, point[axis]), points[0][axis]))
      ),
  );
  const centre = between(low, high, 0.5);
  return {
    centre,
    low,
    high,
    radius: points.reduce((most, point) => Math.max(most, length(subtract(point, centre))), 0),
  };
}

/** @type {(corners: Vector[], point: Vector) => Vector[]} The places on a triangle that may be nearest to a point. */
function candidates(corners, point) {
  const normal = cross(subtract(corners[1], corners[0]), subtract(corners[2], corners[0]));
  const edges = corners.map((from, side) => [from, subtract(corners[(side + 1) % 3], from)]);
  if (edges.every(([from, way]) => dot(cross(way, subtract(point, from)), normal) > 0)) {
    return [subtract(point, scale(normal, dot(subtract(point, corners[0]), normal) / dot(normal, normal)))];
  }
  return edges.map(([from, way]) =>
    add(from, scale(way, clamp(dot(subtract(point, from), way) / dot(way, way) || 0, 0, 1))),
  );
}

/** @type {(corners: Vector[], ray: Ray) => number} From either side, by Möller and Trumbore's method. */
function meet([first, second, third], { origin, direction }) {
  const [along, across, offset] = [subtract(second, first), subtract(third, first), subtract(origin, first)];
  const [sideways, upright] = [cross(direction, across), cross(offset, along)];
  const [u, v, distance] = [dot(offset, sideways), dot(direction, upright), dot(across, upright)].map(
    (part) => part / dot(along, sideways),
  );
  return u >= 0 && v >= 0 && u + v <= 1 && distance > 0 ? distance : Infinity;
}

export class Surface {
  /** @type {{ centre: Vector, radius: number, triangles: number[][] }[] | undefined} */
  #runs;

  /**
   * @param {Vector[]} vertices
   * @param {number[][]} triangles
   */
  constructor(vertices, triangles) {
    this.vertices = vertices;
    this.triangles = triangles;
    this.bounds = bounds(vertices);
  }

  /** @param {number[]} triangle */
  #corners = (triangle) => triangle.map((index) => this.vertices[index]);

  #allRuns() {
    return (this.#runs ??= Array.from({ length: Math.ceil(this.triangles.length / RUN) }, (_, run) => {
      const triangles = this.triangles.slice(run * RUN, (run + 1) * RUN);
      return { ...bounds(triangles.flatMap(this.#corners)), triangles };
    }));
  }

  /** @param {Vector} point */
  nearest(point) {
    const gap = (/** @type {Vector} */ other) => length(subtract(other, point));
    const furthest = this.#allRuns().reduce((least, run) => Math.min(least, gap(run.centre) + run.radius), Infinity);
    let [best, least] = [point, Infinity];
    for (const { centre, radius, triangles } of this.#allRuns()) {
      if (gap(centre) - radius <= Math.min(least, furthest)) {
        for (const place of triangles.flatMap((triangle) => candidates(this.#corners(triangle), point))) {
          [best, least] = gap(place) < least ? [place, gap(place)] : [best, least];
        }
      }
    }
    return best;
  }

  /** @param {Ray} ray */
  distanceAlong(ray) {
    let least = Infinity;
    for (const { centre, radius, triangles } of this.#allRuns()) {
      if (length(cross(subtract(centre, ray.origin), ray.direction)) <= radius) {
        least = triangles.reduce((known, triangle) => Math.min(known, meet(this.#corners(triangle), ray)), least);
      }
    }
    return least;
  }
}
