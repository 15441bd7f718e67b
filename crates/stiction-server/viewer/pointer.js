// The pointer on the canvas. A drag from a body uses the chosen tool, and any other moves the camera.

import { PURPLE } from "./colours.js";
import { isInTheWay, pick } from "./geometry.js";
import { add, length, meetPlane, scale, subtract, unit } from "./math.js";
import { element, figure, notify, part, say } from "./page.js";
import { GRAVITY } from "./pushing.js";

/** @import { Vector } from "./math.js" */
/** @import { Overlay } from "./overlay.js" */
/** @import { Pushing } from "./pushing.js" */
/** @import { Viewer } from "./viewer.js" */
/** @import { Body } from "./world.js" */

/** A press that moves fewer pixels is a click. */
const CLICK = 5;

/** A drag of this many pixels gives a force of the body's weight. */
const WEIGHT = 200;

/** @type {Record<string, string>} */
const HINTS = {
  impulse: "Drag from a body and let go to strike it. Shift aims up and down.",
  force: "Drag from a body to push it for as long as you hold. Shift aims up and down.",
  grab: "Drag a body to carry it, and let go to throw it.",
  drop: "Click to drop a body there.",
  look: "Click to select. With any tool, a drag on the ground orbits, a right-drag pans, and the wheel zooms.",
};

const tool = () => part("tools").querySelector(":checked")?.getAttribute("value") ?? "look";

export class Pointer {
  #viewer;
  #pushing;
  #drop;
  /** @type {Map<number, [number, number]>} Where each finger or button that is down last was. */
  #down = new Map();
  /** @type {{ from: [number, number], hit: { body: Body, point: Vector } | null, tool: string, isDrag: boolean } | null} */
  #press = null;
  /** @type {{ body: Body, way: Vector, vector: Vector, text: string } | null} */
  #aim = null;

  /**
   * @param {Viewer} viewer
   * @param {Pushing} pushing
   * @param {(at: Vector) => Promise<unknown>} drop
   */
  constructor(viewer, pushing, drop) {
    this.#viewer = viewer;
    this.#pushing = pushing;
    this.#drop = drop;
    const canvas = element("view", HTMLCanvasElement);
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#start(event);
    });
    canvas.addEventListener("pointermove", (event) => this.#move(event));
    canvas.addEventListener("pointerup", (event) => this.#end(event));
    canvas.addEventListener("pointercancel", (event) => {
      this.#down.delete(event.pointerId);
      this.cancel();
    });
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    const zoom = (/** @type {WheelEvent} */ event) => {
      event.preventDefault();
      viewer.camera.zoom(Math.exp(event.deltaY * (event.deltaMode ? 0.04 : 0.0012)));
      viewer.isStale = true;
    };
    canvas.addEventListener("wheel", zoom, { passive: false });
    const hint = () => say("hint", HINTS[tool()]);
    part("tools").addEventListener("change", hint);
    hint();
  }

  /** The camera must hold still while this is so, or the aim would slide. */
  get isPressed() {
    return this.#down.size > 0;
  }

  get isAiming() {
    return this.#aim !== null;
  }

  /** Ends a drag with no impulse. */
  cancel() {
    if (this.#press?.tool === "force") {
      this.#pushing.stopPushing();
    } else if (this.#press?.tool === "grab") {
      this.#pushing.letGo();
    }
    [this.#press, this.#aim, this.#viewer.isStale] = [null, null, true];
  }

  /** @param {PointerEvent} event */
  #start({ pointerId, offsetX: x, offsetY: y, button }) {
    this.cancel();
    this.#down.set(pointerId, [x, y]);
    if (this.#down.size > 1) {
      return;
    }
    const { world, camera } = this.#viewer;
    const isGlass = (/** @type {Body} */ body) => isInTheWay(body, camera.target, camera.axes().back);
    const hit = button === 0 ? pick(world.bodies.values(), camera.ray(x, y), isGlass, this.#viewer.shownLooks()) : null;
    const usesTool =
      hit?.body.kind === "dynamic" && ["impulse", "force", "grab"].includes(tool()) && this.#viewer.isConnected;
    this.#press = { from: [x, y], hit, tool: usesTool ? tool() : button === 0 ? "orbit" : "pan", isDrag: false };
    if (usesTool) {
      this.#viewer.select(hit.body);
    }
    if (hit && this.#press.tool === "grab") {
      this.#pushing.grab(hit.body, hit.point);
    }
  }

  /** @param {PointerEvent} event */
  #move({ pointerId, offsetX: x, offsetY: y, shiftKey }) {
    const [last, press, { camera }] = [this.#down.get(pointerId), this.#press, this.#viewer];
    if (!last) {
      return;
    }
    this.#down.set(pointerId, [x, y]);
    this.#viewer.isStale = true;
    const other = [...this.#down].find(([id]) => id !== pointerId)?.[1];
    if (other) {
      const apart = (/** @type {number[]} */ [x, y]) => Math.hypot(x - other[0], y - other[1]) || 1;
      camera.zoom(apart(last) / apart([x, y]));
      return camera.pan((x - last[0]) / 2, (y - last[1]) / 2);
    }
    if (!press || !(press.isDrag ||= Math.hypot(x - press.from[0], y - press.from[1]) >= CLICK)) {
      return;
    }
    if (press.tool === "pan" || (press.tool === "orbit" && shiftKey)) {
      camera.pan(x - last[0], y - last[1]);
    } else if (press.tool === "orbit" || !press.hit) {
      camera.orbit(x - last[0], y - last[1]);
    } else if (press.tool === "grab") {
      this.#pushing.moveHand(meetPlane(camera.ray(x, y), press.hit.point, camera.axes().back) ?? press.hit.point);
    } else {
      this.#takeAim(press.hit, press.tool, [x, y], Math.hypot(x - press.from[0], y - press.from[1]), shiftKey);
    }
  }

  /** @type {(hit: { body: Body, point: Vector }, tool: string, to: [number, number], pixels: number, isUpright: boolean) => void} */
  #takeAim({ body, point }, tool, to, pixels, isUpright) {
    const { camera } = this.#viewer;
    const [ray, { back }] = [camera.ray(...to), camera.axes()];
    const level = isUpright || Math.abs(camera.pitch) < 0.05 ? null : meetPlane(ray, point, [0, 1, 0]);
    const way = subtract(level ?? meetPlane(ray, point, back) ?? point, point);
    // The speed scales with the view, so that a like drag slides a body a like part of it.
    const speed = (pixels / 300) * Math.sqrt(GRAVITY * camera.pixel() * camera.height);
    const size = Number((body.mass * (tool === "force" ? (GRAVITY * pixels) / WEIGHT : speed)).toPrecision(3));
    const text = tool === "force" ? `${figure(size)} N` : `${figure(size)} N·s, adding ${figure(size / body.mass)} m/s`;
    this.#aim = { body, way, vector: scale(unit(way), size), text };
    if (tool === "force") {
      this.#pushing.push(body, this.#aim.vector);
    }
  }

  /** @param {PointerEvent} event */
  #end({ pointerId }) {
    const [press, aim] = [this.#press, this.#aim];
    this.#down.delete(pointerId);
    this.cancel();
    if (aim && press?.tool === "impulse" && length(aim.vector) > 0) {
      this.#pushing.strike(aim.body, aim.vector).catch(notify);
    } else if (press?.tool === "orbit" && !press.isDrag && tool() === "drop") {
      this.#drop(press.hit?.point ?? this.#viewer.camera.target).catch(notify);
    } else if (press?.tool === "orbit" && !press.isDrag) {
      this.#viewer.select(press.hit?.body ?? null);
    }
  }

  /** @param {Overlay} overlay */
  draw(overlay) {
    if (this.#aim) {
      const { body, way, text } = this.#aim;
      const tip = add(body.centre, way);
      overlay.arrow(body.centre, tip, PURPLE);
      overlay.label(tip, text, body.centre);
    }
  }
}
