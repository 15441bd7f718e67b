// Keys for all that the pointer does. Most press the button that does the same.

import { add, cross, scale } from "./math.js";
import { part } from "./page.js";
import { walking } from "./walking.js";

/** @import { Vector } from "./math.js" */
/** @import { Pointer } from "./pointer.js" */
/** @import { Pushing } from "./pushing.js" */
/** @import { Viewer } from "./viewer.js" */

/** @type {Record<string, string>} */
const BUTTONS = {
  " ": "play",
  ".": "step",
  ",": "rewind",
  r: "reset",
  f: "frame",
  i: "impulse",
  h: "force",
  g: "hold",
  b: "drop",
  l: "edges",
  k: "marks",
  c: "shapes",
  m: "messages",
  n: "next-mail",
  p: "last-mail",
  delete: "remove",
};

/** @type {Record<string, [number, number]>} */
const ARROWS = { arrowleft: [1, 0], arrowright: [-1, 0], arrowup: [0, 1], arrowdown: [0, -1] };

/** Pixels that a key moves the view or the hand. */
const STEP = 25;

/**
 * Whether the focused control has a use of its own for the key.
 * @type {(target: EventTarget | null, key: string) => boolean}
 */
function isTaken(target, key) {
  const takesText =
    target instanceof HTMLSelectElement ||
    (target instanceof HTMLInputElement && ["number", "password"].includes(target.type));
  const isFree = target === document.body || target === part("view");
  const isSlider = target instanceof HTMLInputElement && target.type === "range";
  return takesText || (!isFree && ((key === " " && !isSlider) || key in ARROWS));
}

/** @type {(viewer: Viewer, pushing: Pushing, pointer: Pointer) => void} */
export function keys(viewer, pushing, pointer) {
  const { camera, world } = viewer;
  const walk = walking(viewer);

  /** @param {number} step */
  function selectNext(step) {
    const all = [...world.bodies.values()];
    const place = viewer.selected ? all.indexOf(viewer.selected) + step : Math.min(step, 0);
    viewer.select(all.at(place % all.length) ?? null);
  }

  /** @type {(key: string, isShifted: boolean) => (() => void) | undefined} */
  function meaning(key, isShifted) {
    const [{ right }, { hand }] = [camera.axes(), pushing];
    /** @type {Record<string, [Vector, number]>} */
    const moves = {
      d: [right, 1],
      a: [right, -1],
      w: [cross([0, 1, 0], right), 1],
      s: [cross([0, 1, 0], right), -1],
      e: [[0, 1, 0], 1],
      q: [[0, 1, 0], -1],
    };
    const tool = part("tools").querySelectorAll("input")[Number(key) - 1];
    if (key in BUTTONS || tool) {
      const button = tool ?? part(BUTTONS[key]);
      return button.closest("#pushing[hidden], #removing[hidden]") ? undefined : () => button.click();
    }
    if (key in ARROWS) {
      return () => camera[isShifted ? "pan" : "orbit"](STEP * ARROWS[key][0], STEP * ARROWS[key][1]);
    }
    if (key in moves && hand) {
      return () => pushing.moveHand(add(hand.target, scale(moves[key][0], moves[key][1] * STEP * camera.pixel())));
    }
    /** @type {Record<string, () => void>} */
    const others = {
      "+": () => camera.zoom(0.85),
      "=": () => camera.zoom(0.85),
      "-": () => camera.zoom(1 / 0.85),
      "[": () => selectNext(-1),
      "]": () => selectNext(1),
      escape: () => (pointer.isPressed ? pointer.cancel() : viewer.select(null)),
    };
    return others[key] ?? walk(key);
  }

  // After a click, Space is to play or pause, and not to press that button again.
  addEventListener("click", ({ target, detail }) => detail > 0 && target instanceof HTMLButtonElement && target.blur());
  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const work =
      event.ctrlKey || event.metaKey || event.altKey || isTaken(event.target, key)
        ? undefined
        : meaning(key, event.shiftKey);
    if (work) {
      event.preventDefault();
      work();
      viewer.isStale = true;
    }
  });
}
