// Lines, arrows, dots and labels over the world, sized in pixels.

import { add, between, clamp, length, scale, subtract, unit, upTo } from "./math.js";
import { make, part } from "./page.js";
import { STYLE } from "./shaders.js";

/** @import { Camera } from "./camera.js" */
/** @import { Vector } from "./math.js" */
/** @import { Renderer } from "./renderer.js" */

/** A label's height, and a letter's width, in pixels. */
const [LINE, LETTER] = [18, 6.5];

const RING_SIDES = 48;

export class Overlay {
  #batches;
  #wires;
  #camera;
  /** @type {{ x: number, y: number, text: string }[]} */
  #labels = [];

  /**
   * @param {Renderer} renderer
   * @param {Camera} camera
   */
  constructor(renderer, camera) {
    this.#batches = renderer.overlay;
    this.#wires = renderer.wires;
    this.#camera = camera;
  }

  /** @type {(from: Vector, to: Vector, pixels: number, colour: number[], style?: number) => void} */
  line(from, to, pixels, colour, style = STYLE.plain) {
    this.#tube(this.#batches.tubes, from, to, pixels, colour, style);
  }

  /**
   * A line in the world, which bodies can hide.
   * @type {(from: Vector, to: Vector, pixels: number, colour: Vector) => void}
   */
  wire(from, to, pixels, colour) {
    this.#tube(this.#wires, from, to, pixels, colour, STYLE.plain);
  }

  /**
   * A circle that faces the camera, with its radius in metres.
   * @type {(centre: Vector, radius: number, pixels: number, colour: number[], isDashed?: boolean) => void}
   */
  ring(centre, radius, pixels, colour, isDashed = false) {
    const { right, up } = this.#camera.axes();
    const at = (/** @type {number} */ side) => {
      const angle = (2 * Math.PI * side) / RING_SIDES;
      return add(centre, add(scale(right, radius * Math.cos(angle)), scale(up, radius * Math.sin(angle))));
    };
    for (let side = 0; side < RING_SIDES; side += isDashed ? 2 : 1) {
      this.line(at(side), at(side + 1), pixels, colour);
    }
  }

  /** @type {(batch: Renderer["wires"], from: Vector, to: Vector, pixels: number, colour: number[], style: number) => void} */
  #tube(batch, from, to, pixels, colour, style) {
    const [way, radius] = [subtract(to, from), (pixels * this.#camera.pixel()) / 2];
    batch.add(between(from, to, 0.5), upTo(unit(way)), [radius, length(way) / 2, radius], colour, style);
  }

  /** @type {(from: Vector, to: Vector, colour: Vector, pixels?: number) => void} */
  arrow(from, to, colour, pixels = 4) {
    const way = subtract(to, from);
    const [direction, head] = [unit(way), Math.min((8 + 1.5 * pixels) * this.#camera.pixel(), length(way))];
    this.line(from, add(to, scale(direction, -head)), pixels, colour);
    this.#batches.cones.add(
      add(to, scale(direction, -head / 2)),
      upTo(direction),
      [0.45 * head, head / 2, 0.45 * head],
      colour,
      STYLE.plain,
    );
  }

  /** @type {(at: Vector, pixels: number, colour: Vector) => void} */
  dot(at, pixels, colour) {
    const radius = (pixels * this.#camera.pixel()) / 2;
    this.#batches.dots.add(at, [0, 0, 0, 1], [radius, radius, radius], colour, STYLE.plain);
  }

  /** @type {(at: Vector, pixels: number, colour: Vector) => void} */
  cross(at, pixels, colour) {
    const { right, up } = this.#camera.axes();
    for (const diagonal of [add(right, up), subtract(right, up)]) {
      const arm = scale(diagonal, (pixels * this.#camera.pixel()) / 2);
      this.line(add(at, arm), subtract(at, arm), 4, colour);
    }
  }

  /**
   * Beside a point, on the side away from `from`, and below any label that it would cover.
   * @type {(at: Vector, text: string, from?: Vector) => void}
   */
  label(at, text, from = add(at, [0, -this.#camera.pixel(), 0])) {
    const [place, tail] = [this.#camera.project(at), this.#camera.project(from)];
    if (!place || !tail) {
      return;
    }
    const [right, down] = unit([place[0] - tail[0], place[1] - tail[1], 0]);
    const half = (/** @type {string} */ words) => (LETTER * Math.min(words.length, 40)) / 2 + 8;
    const label = {
      x: clamp(place[0] + right * half(text), half(text), this.#camera.width - half(text)),
      y: clamp(place[1] + down * (LINE - 4), LINE, this.#camera.height - LINE),
      text,
    };
    while (
      this.#labels.some(
        ({ x, y, text }) => Math.abs(y - label.y) < LINE && Math.abs(x - label.x) < half(text) + half(label.text),
      )
    ) {
      label.y += LINE / 2;
    }
    this.#labels.push(label);
  }

  /** Puts the labels given since the last call on the page. */
  showLabels() {
    const spans = this.#labels.splice(0).map(({ x, y, text }) => {
      const span = make("span", text);
      Object.assign(span.style, { left: `${x}px`, top: `${y}px` });
      return span;
    });
    if (spans.length > 0 || part("labels").firstChild) {
      part("labels").replaceChildren(...spans);
    }
  }
}
