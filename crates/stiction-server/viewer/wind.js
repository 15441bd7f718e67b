// The wind, as an arrow in a corner. No frame tells of it, so it is asked for now and then.

import { BLUE } from "./colours.js";
import { add, length, scale, subtract, unit } from "./math.js";
import { figure } from "./page.js";

/** @import { Vector } from "./math.js" */
/** @import { Overlay } from "./overlay.js" */
/** @import { Viewer } from "./viewer.js" */

/** Pixels from the left and the top of the view, and half the arrow's length. */
const [LEFT, TOP, HALF] = [70, 120, 30];

/**
 * Returns what draws it.
 * @type {(viewer: Viewer) => (overlay: Overlay) => void}
 */
export function wind(viewer) {
  /** @type {Vector} */
  let velocity = [0, 0, 0];

  async function ask() {
    // The connection tells of its own loss.
    const rules = await viewer.connection.request("GET", "rules").catch(() => null);
    [velocity, viewer.isStale] = [rules?.world?.wind ?? [0, 0, 0], true];
  }
  viewer.on("start", ask);
  viewer.on("rules", ask);

  return (overlay) => {
    if (length(velocity) > 0) {
      const { camera } = viewer;
      const { origin, direction } = camera.ray(LEFT, TOP);
      const [middle, arm] = [
        add(origin, scale(direction, camera.distance)),
        scale(unit(velocity), HALF * camera.pixel()),
      ];
      overlay.arrow(subtract(middle, arm), add(middle, arm), BLUE);
      overlay.label(
        add(middle, scale(camera.axes().up, HALF * camera.pixel())),
        `wind ${figure(length(velocity))} m/s`,
      );
    }
  };
}
