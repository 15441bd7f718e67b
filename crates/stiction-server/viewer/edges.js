// The DIG's touching edges: thick by normal load, and coloured and patterned by how the two move on each other.

import { BLUE, GREEN, ORANGE, VERMILION } from "./colours.js";
import { nearest } from "./geometry.js";
import { figure, make, swatch } from "./page.js";
import { STYLE } from "./shaders.js";

/** @import { Vector } from "./math.js" */
/** @import { Overlay } from "./overlay.js" */
/** @import { Body, World } from "./world.js" */

/** In the order of the stream's numbers for them. */
const STATES = [
  { name: "sticking", colour: BLUE, style: STYLE.plain, gap: 0 },
  { name: "sliding", colour: VERMILION, style: STYLE.dashed, gap: 5 },
  { name: "rolling", colour: GREEN, style: STYLE.dotted, gap: 2 },
  { name: "tipping", colour: ORANGE, style: STYLE.dotted, gap: 2 },
];

/** With more edges than this they are drawn thin, and with no dots at their ends. */
const MANY = 300;

/**
 * Where an edge to `other` meets `body`: its centre, or for a floor the point beneath the other.
 * @type {(body: Body, other: Body) => Vector}
 */
export const end = (body, other) => (body.kind === "dynamic" ? body.centre : nearest(body, other.centre));

/** @type {(overlay: Overlay, world: World) => void} */
export function drawEdges(overlay, world) {
  const { count, heaviest } = world.loads();
  const thickest = count > MANY ? 5 : 10;
  for (const upper of world.bodies.values()) {
    for (const [other, contact] of upper.contacts) {
      const [lower, state] = [world.bodies.get(other), STATES[contact.state]];
      if (lower && state) {
        const [to, pixels] = [end(lower, upper), 1 + thickest * Math.sqrt(contact.load / heaviest || 0)];
        overlay.line(upper.centre, to, pixels, state.colour, state.style);
        if (count <= MANY) {
          overlay.dot(upper.centre, pixels + 2, state.colour);
          overlay.dot(to, pixels + 2, state.colour);
        }
      }
    }
  }
}

/** @param {World} world */
export function edgeLegend(world) {
  const states = STATES.map(({ name, colour, gap }) => make("li", swatch([colour], gap), name));
  return [...states, make("li", `thickest: ${figure(world.loads().heaviest)} N`)];
}
