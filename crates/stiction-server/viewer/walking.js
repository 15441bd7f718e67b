// Keys that walk a character for as long as they are held.

import { add, cross, length, scale } from "./math.js";

/** @import { Vector } from "./math.js" */
/** @import { Viewer } from "./viewer.js" */

/** Metres a second. */
const [WALK, JUMP] = [2, 4];

/** @type {Record<string, [number, number]>} Rightward and away, as the camera looks. */
const WAYS = { w: [0, 1], s: [0, -1], a: [-1, 0], d: [1, 0] };

/** @type {(viewer: Viewer) => (key: string) => (() => void) | undefined} What a key that is pressed does, if anything. */
export function walking(viewer) {
  /** @type {Set<string>} */
  const held = new Set();
  /** @type {string | undefined} */
  let walker;

  const character = () =>
    viewer.selected?.isCharacter ? viewer.selected : [...viewer.world.bodies.values()].find((body) => body.isCharacter);

  function steer() {
    const { right } = viewer.camera.axes();
    /** @type {Vector} */
    let way = [0, 0, 0];
    for (const [across, away] of [...held].map((key) => WAYS[key])) {
      way = add(way, add(scale(right, across), scale(cross([0, 1, 0], right), away)));
    }
    viewer.connection.act({ body: walker, walk: scale(way, WALK / Math.max(length(way), 1)) });
  }

  addEventListener("keyup", ({ key }) => held.delete(key.toLowerCase()) && steer());
  // A key that is let go in another window sends no event here.
  addEventListener("blur", () => {
    if (held.size > 0) {
      held.clear();
      steer();
    }
  });

  return (key) => {
    const name = key in WAYS || key === "e" ? character()?.name : undefined;
    if (name === undefined) {
      return undefined;
    }
    return () => {
      if (key === "e") {
        viewer.connection.act({ body: name, jump: JUMP });
      } else if (!held.has(key)) {
        walker = held.size > 0 ? walker : name;
        held.add(key);
        steer();
      }
    };
  };
}
