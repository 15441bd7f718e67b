// Sounds as rings that spread and fade. A louder one spreads further.

import { GREEN } from "./colours.js";
import { clamp } from "./math.js";
import { make, swatch } from "./page.js";

/** @import { Vector } from "./math.js" */
/** @import { Overlay } from "./overlay.js" */

/** @typedef {{ kind: string, loudness: number, pitch: number, position: Vector }} Sound */

/** Milliseconds that a ring lasts, and between the rings of one slide, which sounds in every frame. */
const [LIFE, GAP] = [600, 150];

const MOST_RINGS = 40;

/** The pixels that a ring spreads are this times the square of its decibels. */
const SPREAD = 0.008;

export class Sounds {
  /** @type {{ source: string, sound: Sound, began: number }[]} */
  #rings = [];

  get isAnimating() {
    return this.#rings.length > 0;
  }

  /** @type {(events: { bodies: string[], sound?: Sound }[], now: number) => void} */
  hear(events, now) {
    const rings = events.flatMap(({ bodies, sound }) =>
      sound ? [{ source: String([sound.kind, bodies]), sound, began: now }] : [],
    );
    const isNew = (/** @type {string} */ source) =>
      !this.#rings.some((old) => old.source === source && now - old.began < GAP);
    const loudest = rings.sort((left, right) => right.sound.loudness - left.sound.loudness).slice(0, MOST_RINGS / 4);
    this.#rings = [...this.#rings, ...loudest.filter((ring) => isNew(ring.source))].slice(-MOST_RINGS);
  }

  /** @type {(overlay: Overlay, now: number, pixel: number) => void} */
  draw(overlay, now, pixel) {
    this.#rings = this.#rings.filter((ring) => now - ring.began < LIFE);
    for (const { sound, began } of this.#rings) {
      const age = clamp((now - began) / LIFE, 0, 1);
      const radius = SPREAD * Math.min(sound.loudness, 140) ** 2 * (0.3 + 0.7 * age) * pixel;
      overlay.ring(sound.position, radius, sound.kind === "slide" ? 2 : 4, [...GREEN, 1 - age]);
    }
  }

  legend() {
    const loudest = Math.max(...this.#rings.map((ring) => ring.sound.loudness));
    return this.isAnimating ? [make("li", swatch([GREEN]), `sound, up to ${loudest.toFixed(0)} dB`)] : [];
  }
}
