// Keeps what matters in view, until the user takes the camera.

import { interesting, whole } from "./geometry.js";
import { ties } from "./links.js";
import { between, clamp, length, subtract } from "./math.js";
import { on } from "./page.js";

/** @import { Vector } from "./math.js" */
/** @import { Viewer } from "./viewer.js" */

/** Seconds in which the camera goes most of the way, and in which the view forgets where bodies were. */
const [FOLLOWING, FORGETTING] = [0.2, 4];

/** It keeps no more of their trail than this many times their own extent, or a long slide would shrink them to nothing. */
const TRAIL = 2;

/**
 * Returns what moves the camera over a time in seconds.
 * @type {(viewer: Viewer) => (seconds: number, hasMoved: boolean) => void}
 */
export function framing(viewer) {
  const { camera, world } = viewer;
  const look = () => whole([...world.bodies.values()], ties(world));
  let box = look();

  viewer.on("start", () => {
    box = look();
    if (camera.follows) {
      camera.frame(box, 1);
    }
  });

  on("frame", "click", () => {
    [box, viewer.isStale] = [look(), true];
    camera.recover();
  });

  let isBehind = false;
  return (seconds, hasMoved) => {
    isBehind ||= hasMoved;
    if (camera.follows && isBehind && seconds > 0) {
      isBehind = false;
      // It grows at once and shrinks slowly, so that a slide shows against where it began.
      const [now, share] = [interesting([...world.bodies.values()], ties(world), box), seconds / FORGETTING];
      const trail = TRAIL * length(subtract(now.high, now.low));
      /** @type {(old: Vector, latest: Vector, low: number, high: number) => Vector} */
      const widen = (old, latest, low, high) => {
        const [x, y, z] = between(old, latest, share).map(
          (part, axis) => latest[axis] + clamp(part - latest[axis], low, high),
        );
        return [x, y, z];
      };
      box = { low: widen(box.low, now.low, -trail, 0), high: widen(box.high, now.high, 0, trail) };
    }
    viewer.isStale = (camera.follows && camera.frame(box, 1 - Math.exp(-seconds / FOLLOWING))) || viewer.isStale;
  };
}
