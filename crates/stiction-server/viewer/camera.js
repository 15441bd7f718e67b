// A camera that orbits a point, and keeps the scene in view until the user moves it.

import { add, between, clamp, cross, dot, fromRows, length, scale, subtract, unit } from "./math.js";

/** @import { Ray, Vector } from "./math.js" */

/** The tangent of half the height of the view. */
const OPENING = Math.tan((17.5 * Math.PI) / 180);

/** Radians above the level from which it looks down, unless the user has chosen to look from higher. */
const PITCH = 0.36;

export class Camera {
  /** @type {Vector} */
  target = [0, 0, 0];
  distance = 5;
  yaw = -0.28;
  pitch = PITCH;
  /** The canvas, in CSS pixels. */
  width = 1;
  height = 1;
  follows = true;

  get aspect() {
    return this.width / this.height;
  }

  /** Right, up, and back toward the eye. */
  axes() {
    /** @type {Vector} */
    const back = [
      Math.sin(this.yaw) * Math.cos(this.pitch),
      Math.sin(this.pitch),
      Math.cos(this.yaw) * Math.cos(this.pitch),
    ];
    const right = unit(cross([0, 1, 0], back));
    return { right, up: cross(back, right), back };
  }

  eye() {
    return add(this.target, scale(this.axes().back, this.distance));
  }

  /** How far it sees. The ground fades into the sky by then. */
  range() {
    return 12 * this.distance;
  }

  /** The metres that a pixel covers at the target. */
  pixel() {
    return (2 * OPENING * this.distance) / this.height;
  }

  projection() {
    const [{ right, up, back }, eye] = [this.axes(), this.eye()];
    const [near, far] = [this.distance / 50, 2 * this.range()];
    /** @type {(axis: Vector, factor: number, constant: number) => [Vector, number]} */
    const row = (axis, factor, constant) => [scale(axis, factor), constant - factor * dot(axis, eye)];
    const depth = row(back, (far + near) / (near - far), (2 * far * near) / (near - far));
    return fromRows([row(right, 1 / (OPENING * this.aspect), 0), row(up, 1 / OPENING, 0), depth, row(back, -1, 0)]);
  }

  /** @type {(x: number, y: number) => Ray} */
  ray(x, y) {
    const { right, up, back } = this.axes();
    const across = add(scale(right, 2 * x - this.width), scale(up, this.height - 2 * y));
    return { origin: this.eye(), direction: unit(subtract(scale(across, OPENING / this.height), back)) };
  }

  /**
   * Where a point is on the canvas, or null if it is behind the eye.
   * @type {(point: Vector) => [number, number] | null}
   */
  project(point) {
    const [{ right, up, back }, offset] = [this.axes(), subtract(point, this.eye())];
    const pixels = this.height / (2 * OPENING * -dot(offset, back));
    return pixels > 0
      ? [this.width / 2 + pixels * dot(offset, right), this.height / 2 - pixels * dot(offset, up)]
      : null;
  }

  /** @type {(x: number, y: number) => void} */
  orbit(x, y) {
    this.yaw -= 0.006 * x;
    this.pitch = clamp(this.pitch + 0.006 * y, -1.5, 1.5);
  }

  /** @type {(x: number, y: number) => void} */
  pan(x, y) {
    const { right, up } = this.axes();
    this.target = add(this.target, scale(subtract(scale(up, y), scale(right, x)), this.pixel()));
    this.follows = false;
  }

  /** Comes up from under the floor, and follows again. */
  recover() {
    [this.pitch, this.follows] = [Math.max(this.pitch, PITCH), true];
  }

  /** @param {number} factor */
  zoom(factor) {
    this.distance = clamp(this.distance * factor, 1e-3, 1e6);
    this.follows = false;
  }

  /**
   * Goes `share` of the way to a view of a box, and says whether it moved.
   * @type {(box: { low: Vector, high: Vector }, share: number) => boolean}
   */
  frame({ low, high }, share) {
    const [centre, half] = [between(low, high, 0.5), scale(subtract(high, low), 0.5)];
    const { right, up, back } = this.axes();
    /** @type {(corner: number) => number} The distance from which a corner is just in view. */
    const fitting = (corner) => {
      const [x, y, z] = half.map((part, axis) => ((corner >> axis) & 1 ? part : -part));
      const across = Math.max(Math.abs(dot([x, y, z], right)) / this.aspect, Math.abs(dot([x, y, z], up)));
      // The tools and the counts lie over the view's edges.
      return (1.15 * across) / OPENING + dot([x, y, z], back);
    };
    const wanted = Math.max(...Array.from({ length: 8 }, (_, corner) => fitting(corner)));
    if (length(subtract(centre, this.target)) + Math.abs(wanted - this.distance) < 2e-3 * wanted) {
      return false;
    }
    // What moves fast must not leave the view.
    this.target = between(
      this.target,
      centre,
      Math.max(share, 1 - (0.08 * wanted) / length(subtract(centre, this.target))),
    );
    this.distance += share * (wanted - this.distance);
    return true;
  }
}
