// Where bodies are, as they are drawn: rays, nearest points and bounds.

import { add, after, clamp, cross, dot, inverse, length, rotate, scale, subtract, unit } from "./math.js";

/** @import { Figure } from "./looks.js" */
/** @import { Ray, Vector } from "./math.js" */
/** @import { Piece } from "./shapes.js" */
/** @import { Body } from "./world.js" */

/** A ray that passes within this angle of a point meets it. */
const POINT_ANGLE = 0.009;

/** Metres around bodies that have no size. */
const LEAST_ROOM = 0.1;

/** @type {(body: Piece, point: Vector) => Vector} */
export const toLocal = (body, point) => rotate(inverse(body.rotation), subtract(point, body.position));

/** @type {(body: Piece, point: Vector) => Vector} */
export const toWorld = (body, point) => add(body.position, rotate(body.rotation, point));

/**
 * A compound's parts, where they lie in the world.
 * @type {(body: Piece) => Piece[]}
 */
export const placedParts = (body) =>
  (body.parts ?? []).map((part) => ({
    ...part,
    position: toWorld(body, part.position),
    rotation: after(body.rotation, part.rotation),
  }));

/**
 * The point of the solid that is nearest to `point`.
 * @type {(body: Piece, point: Vector) => Vector}
 */
export function nearest(body, point) {
  const [[x, y, z], [wide, high, deep, straight]] = [toLocal(body, point), body.size];
  /** @type {(offset: Vector) => Vector} */
  const within = (offset) => scale(unit(offset), Math.min(length(offset), wide));
  /** @type {Vector} */
  const onAxis = [0, body.solid === "round" ? clamp(y, -straight, straight) : clamp(y, -high, high), 0];
  switch (body.solid) {
    case "plane":
      return toWorld(body, [x, Math.min(y, 0), z]);
    case "box":
      return toWorld(body, [clamp(x, -wide, wide), onAxis[1], clamp(z, -deep, deep)]);
    case "cylinder":
      return toWorld(body, add(onAxis, within([x, 0, z])));
    case "compound":
      return placedParts(body)
        .map((part) => nearest(part, point))
        .reduce((best, next) => (length(subtract(next, point)) < length(subtract(best, point)) ? next : best));
    case "hull":
    case "ground":
      return toWorld(body, body.surface?.nearest([x, y, z]) ?? body.middle);
    case "point":
      return body.position;
    case "round":
      return toWorld(body, add(onAxis, within(subtract([x, y, z], onAxis))));
  }
}

/**
 * How far along a ray it meets a body, by stepping to the plane through the nearest point, which is safe for a convex solid.
 * @type {(body: Piece, ray: Ray) => number}
 */
function distanceTo(body, { origin, direction }) {
  const offset = subtract(body.middle.some(Boolean) ? toWorld(body, body.middle) : body.position, origin);
  if (body.solid === "point") {
    const along = dot(offset, direction);
    // Its dot stands out of what it lies on.
    return length(cross(offset, direction)) < POINT_ANGLE * along ? (1 - 3 * POINT_ANGLE) * along : Infinity;
  }
  if (dot(offset, offset) - dot(offset, direction) ** 2 > body.radius ** 2) {
    return Infinity;
  }
  if (body.surface) {
    return body.surface.distanceAlong({
      origin: toLocal(body, origin),
      direction: rotate(inverse(body.rotation), direction),
    });
  }
  if (body.parts) {
    return Math.min(...placedParts(body).map((part) => distanceTo(part, { origin, direction })));
  }
  let distance = 0;
  for (let step = 0; step < 24; step++) {
    const point = add(origin, scale(direction, distance));
    const gap = subtract(nearest(body, point), point);
    if (length(gap) <= 1e-5 * distance) {
      return distance > 0 ? distance : Infinity;
    }
    if (dot(gap, direction) <= 0) {
      break;
    }
    distance += dot(gap, gap) / dot(gap, direction);
  }
  return Infinity;
}

/**
 * Whether a body is a wall or a roof between the camera and what it looks at, and so is drawn as glass.
 * @type {(body: Body, target: Vector, back: Vector) => boolean}
 */
export function isInTheWay(body, target, back) {
  if (body.kind === "dynamic" || ["plane", "ground", "point"].includes(body.solid)) {
    return false;
  }
  const way = unit(subtract(nearest(body, target), target));
  return dot(way, back) > 0.15 && way[1] > -0.2;
}

/**
 * How far along a ray it meets what is drawn for a body.
 * @type {(body: Body, ray: Ray, looks: Map<string, Figure[]>) => number}
 */
function distanceToDrawn(body, ray, looks) {
  const figures = body.look === undefined ? undefined : looks.get(body.look);
  const distances = figures?.map(({ surface, position, rotation, scale: stretch }) => {
    const [origin, turn] = [toWorld(body, position), inverse(after(body.rotation, rotation))];
    const [from, along] = [subtract(ray.origin, origin), ray.direction].map(
      (vector) => /** @type {Vector} */ (rotate(turn, vector).map((part, axis) => part / stretch[axis])),
    );
    return surface.distanceAlong({ origin: from, direction: unit(along) }) / length(along) || Infinity;
  });
  return Math.min(...(distances ?? (body.isShapeless ? [] : [distanceTo(body, ray)])));
}

/**
 * The first body on a ray, as it is drawn with these `looks`. One that can be seen through counts only if nothing that moves is behind it.
 * @type {(bodies: Iterable<Body>, ray: Ray, isGlass?: (body: Body) => boolean, looks?: Map<string, Figure[]>) => { body: Body, point: Vector } | null}
 */
export function pick(bodies, ray, isGlass = () => false, looks = new Map()) {
  const hits = [...bodies].map((body) => ({ body, distance: distanceToDrawn(body, ray, looks) }));
  const met = hits.filter((hit) => hit.distance < Infinity).sort((left, right) => left.distance - right.distance);
  const solid = met.find((hit) => !hit.body.isSensor && !isGlass(hit.body));
  const first = solid?.body.kind === "dynamic" ? solid : met[0];
  return first ? { body: first.body, point: add(ray.origin, scale(ray.direction, first.distance)) } : null;
}

/** The most bodies that the view is fitted to. */
const SAMPLE = 300;

/**
 * The box around what is worth looking at, with room for it to move. Strays and wide floors are left out, and
 * so is what has fallen below every floor. If all has, it is `last`. `ties` are points that it takes in besides.
 * @type {(bodies: Body[], ties: Vector[], last?: { low: Vector, high: Vector }) => { low: Vector, high: Vector }}
 */
export function interesting(bodies, ties, last) {
  const floors = bodies.filter((body) => body.kind !== "dynamic");
  // Of thousands, a sample will do. Some of it may have fallen.
  const step = Math.ceil(bodies.length / (2 * SAMPLE));
  const some =
    floors.length < bodies.length / 2
      ? Array.from({ length: bodies.length / step }, (_, place) => bodies[place * step])
      : bodies;
  const lowest = (/** @type {Body} */ floor) =>
    floor.surface || floor.solid === "plane"
      ? floor.centre[1] - floor.radius
      : nearest(floor, add(floor.position, [0, -1e9, 0]))[1];
  const bottom = floors.reduce(
    (least, floor) => Math.min(least, lowest(floor)),
    floors.length > 0 ? Infinity : -Infinity,
  );
  const dynamic = some.filter((body) => body.kind === "dynamic" && body.centre[1] > bottom - 4 * body.radius);
  if (dynamic.length === 0 && last) {
    return last;
  }
  const solids = dynamic.length > 0 ? dynamic : floors.filter((body) => body.solid !== "plane");
  if (solids.length === 0) {
    return { low: [-2, 0, -2], high: [2, 1, 2] };
  }
  const stride = Math.ceil(solids.length / SAMPLE);
  const sample = Array.from({ length: Math.ceil(solids.length / stride) }, (_, index) => solids[index * stride]);
  const strays = Math.floor(sample.length / 50);
  const room =
    (1.5 * sample.reduce((sum, body) => sum + (body.radius || LEAST_ROOM), 0)) /
    sample.length /
    Math.sqrt(sample.length);
  /** @type {(sign: number) => Vector} */
  const corner = (sign) => {
    const [x, y, z] = [0, 1, 2].map((axis) => {
      const ends = new Float64Array(sample.map((body) => sign * body.centre[axis] + body.radius)).sort();
      const end = ties.reduce((most, tie) => Math.max(most, sign * tie[axis]), ends[ends.length - 1 - strays]);
      return sign * (end + (axis === 1 ? room / 3 : room));
    });
    return [x, y, z];
  };
  return { low: corner(-1), high: corner(1) };
}

/** A fixed body this many times as wide as all else is ground, and would shrink the rest to nothing. */
const BACKDROP = 4;

/**
 * Likewise, with every stray, and each fixed body that is not mere ground.
 * @type {(bodies: Body[], ties: Vector[]) => { low: Vector, high: Vector }}
 */
export function whole(bodies, ties) {
  const { low, high } = interesting(bodies, ties);
  const width = length(subtract(high, low));
  const isShown = (/** @type {Body} */ body) =>
    body.kind === "dynamic" || (body.solid !== "plane" && 2 * body.radius < BACKDROP * width);
  for (const { centre, radius } of bodies.filter(isShown)) {
    centre.forEach((part, axis) => {
      [low[axis], high[axis]] = [Math.min(low[axis], part - radius), Math.max(high[axis], part + radius)];
    });
  }
  return { low, high };
}
