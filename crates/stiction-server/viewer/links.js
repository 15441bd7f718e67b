// Springs as coils or threads, rods as lines, and joints and gears as marks.

import { BLUE, INK, VERMILION } from "./colours.js";
import { toWorld } from "./geometry.js";
import { add, after, between, length, rotate, scale, subtract, unit, upTo } from "./math.js";
import { make, swatch } from "./page.js";
import { STYLE } from "./shaders.js";

/** @import { Vector } from "./math.js" */
/** @import { Overlay } from "./overlay.js" */
/** @import { Body, Link, World } from "./world.js" */

/** In a world with more links than this, springs are all threads and the view does not reach for anchors. */
const MANY = 2000;

/** A coil's turns, and the sides of each. */
const [TURNS, SIDES] = [9, 10];

/** Half the length of a hinge's pin and of a slider's rail, in pixels. */
const [PIN, RAIL] = [18, 36];

/** @type {(world: World, link: Link) => (Body | undefined)[]} The world, as a second body, is undefined. */
const bodiesOf = (world, link) => [world.named.get(link.bodies[0]), world.named.get(link.bodies[1])];

/** @param {Link} link */
const isDriven = ({ motor, servo, freedoms = {} }) =>
  motor?.strength ||
  servo ||
  Object.values(freedoms).some((one) => typeof one === "object" && (one.motor || one.servo));

/** @type {(body: Body | undefined, link: Link, side: number) => Vector} */
function anchor(body, { anchors }, side) {
  return anchors ? (body ? toWorld(body, anchors[side]) : anchors[side]) : (body?.centre ?? [0, 0, 0]);
}

/**
 * Where links hold on to the world, or to bodies that are not dynamic.
 * @param {World} world
 */
export function ties(world) {
  const links = world.links.size > MANY ? [] : [...world.links.values()];
  return links.flatMap((link) =>
    bodiesOf(world, link).flatMap((body, side) => (body?.kind === "dynamic" ? [] : [anchor(body, link, side)])),
  );
}

/** @type {(overlay: Overlay, from: Vector, to: Vector, radius: number) => void} */
function coil(overlay, from, to, radius) {
  const [turn, steps] = [upTo(unit(subtract(to, from))), TURNS * SIDES];
  let last = from;
  for (let step = 0; step <= steps; step++) {
    const angle = (2 * Math.PI * step) / SIDES;
    const aside = rotate(turn, [radius * Math.cos(angle), 0, radius * Math.sin(angle)]);
    const next = add(between(from, to, 0.1 + (0.8 * step) / steps), aside);
    overlay.wire(last, next, 2.5, BLUE);
    last = next;
  }
  overlay.wire(last, to, 2.5, BLUE);
}

/** @type {(overlay: Overlay, world: World, pixel: number) => void} */
export function drawLinks(overlay, world, pixel) {
  for (const link of world.links.values()) {
    const [first, second] = bodiesOf(world, link);
    if (!first || link.kind === "apart") {
      continue;
    }
    const [from, to] = [anchor(first, link, 0), anchor(second, link, 1)];
    const colour = isDriven(link) ? VERMILION : INK;
    if (link.kind === "spring") {
      const isThread =
        world.links.size > MANY || (first.solid === "point" && second?.solid === "point" && world.links.size > 1);
      if (isThread) {
        overlay.wire(from, to, 1.3, BLUE);
      } else {
        coil(overlay, from, to, Math.max((link.rest_length || length(subtract(to, from))) / 20, 3 * pixel));
      }
    } else if (link.kind === "distance") {
      overlay.wire(from, to, 3, colour);
    } else if (link.kind === "gear") {
      overlay.line(from, to, 3, BLUE, STYLE.dotted);
    } else if (link.kind === "fixed") {
      overlay.cross(from, 8, colour);
    } else {
      overlay.dot(from, 9, colour);
    }
    if (link.frames && ["hinge", "wheel", "slider", "six-dof"].includes(link.kind)) {
      const isHinge = link.kind === "hinge" || link.kind === "wheel";
      const arm = scale(rotate(after(first.rotation, link.frames[0]), [1, 0, 0]), (isHinge ? PIN : RAIL) * pixel);
      overlay.line(subtract(from, arm), add(from, arm), 4, colour, isHinge ? STYLE.plain : STYLE.dashed);
    }
    if (!second && (link.kind === "spring" || link.kind === "distance")) {
      overlay.dot(to, 9, INK);
    }
  }
}

/** @param {World} world */
export function linkLegend(world) {
  const links = world.links.size > MANY ? [] : [...world.links.values()];
  /** @type {[string, Vector, number, (link: Link) => unknown][]} */
  const marks = [
    ["joint", INK, 0, (link) => !["spring", "gear", "apart"].includes(link.kind) && !isDriven(link)],
    ["motor or servo", VERMILION, 0, isDriven],
    ["gear", BLUE, 2, (link) => link.kind === "gear"],
  ];
  return marks
    .filter(([, , , has]) => links.some(has))
    .map(([name, colour, gap]) => make("li", swatch([colour], gap), name));
}
