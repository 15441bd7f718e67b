// Each magnet's range as a dashed ring, and its pulls as arrows.

import { PURPLE } from "./colours.js";
import { add, length, scale, unit } from "./math.js";
import { figure, make, swatch } from "./page.js";

/** @import { Overlay } from "./overlay.js" */
/** @import { World } from "./world.js" */

/** More rings than this would hide the bodies. */
const MOST_RINGS = 50;

/** The strongest pull's arrow, in pixels. */
const LONGEST = 70;

/** @param {World} world */
const strongest = (world) => world.pulls.reduce((most, pull) => Math.max(most, length(pull.force)), 0);

/** @type {(overlay: Overlay, world: World, pixel: number) => void} */
export function drawMagnets(overlay, world, pixel) {
  for (const { centre, magnet } of world.magnets.size > MOST_RINGS ? [] : world.magnets) {
    overlay.ring(centre, magnet?.range ?? 0, 2, PURPLE, true);
  }
  const most = strongest(world);
  for (const { bodies, force } of world.pulls) {
    const body = world.named.get(bodies[0]);
    if (body) {
      const reach = LONGEST * pixel * Math.sqrt(length(force) / most || 0);
      overlay.arrow(body.centre, add(body.centre, scale(unit(force), reach)), PURPLE);
    }
  }
}

/** @param {World} world */
export function magnetLegend(world) {
  const pulls =
    world.pulls.length > 0 ? [make("li", swatch([PURPLE]), `pull, up to ${figure(strongest(world))} N`)] : [];
  return world.magnets.size > 0 ? [make("li", swatch([PURPLE], 4), "magnet's range"), ...pulls] : [];
}
