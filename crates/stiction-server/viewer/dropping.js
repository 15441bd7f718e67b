// Dropping in new bodies.

import { pick } from "./geometry.js";
import { add } from "./math.js";
import { input, on, select } from "./page.js";

/** @import { Vector } from "./math.js" */
/** @import { Viewer } from "./viewer.js" */

/** @type {Record<string, (size: number) => object>} */
const SHAPES = {
  box: (size) => ({ box: [size, size, size] }),
  sphere: (size) => ({ sphere: size / 2 }),
  cylinder: (size) => ({ cylinder: { radius: size / 2, height: size } }),
  capsule: (size) => ({ capsule: { radius: size / 3, height: size } }),
};

/**
 * Returns what drops one above a point.
 * @type {(viewer: Viewer) => (at: Vector) => Promise<unknown>}
 */
export function dropping(viewer) {
  /** @param {Vector} at */
  async function drop(at) {
    const [kind, size, mass] = [
      select("drop-shape").value,
      input("drop-size").valueAsNumber,
      input("drop-mass").valueAsNumber,
    ];
    if (!(size > 0 && mass > 0)) {
      throw new Error("Give the new body a size and a mass above zero.");
    }
    // Above whatever is there already, a body that was just dropped too.
    const top = pick(viewer.world.bodies.values(), {
      origin: add(at, [0, viewer.camera.distance, 0]),
      direction: [0, -1, 0],
    });
    const position = add(top && top.point[1] > at[1] ? top.point : at, [0, 2 * size, 0]);
    const rotation = { axis: [1, 0, 0], degrees: kind === "cylinder" || kind === "capsule" ? 90 : 0 };
    return viewer.connection.act({
      add: { shape: SHAPES[kind](size), material: select("drop-material").value, mass, position, rotation },
    });
  }

  let world = viewer.id;
  viewer.on("start", () => {
    const like = [...viewer.world.bodies.values()].findLast((body) => body.kind === "dynamic");
    if (world !== viewer.id) {
      world = viewer.id;
      input("drop-size").value = String(Number((like?.radius || 0.5).toPrecision(1)));
      input("drop-mass").value = String(Number((like?.mass ?? 1).toPrecision(1)));
    }
  });
  on("drop", "click", () => drop(viewer.selected?.kind === "dynamic" ? viewer.selected.centre : viewer.camera.target));
  return drop;
}
