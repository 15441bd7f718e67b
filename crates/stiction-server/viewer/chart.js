// The selected body's friction against its limit, over the last few seconds.

import { css, INK, VERMILION } from "./colours.js";
import { element, figure } from "./page.js";

/** @typedef {{ time: number, friction: number, limit: number }} Sample */

const SECONDS = 6;
const [LEFT, RIGHT, TOP, BOTTOM] = [2, 298, 18, 98];

/** @type {(tag: string, attributes: Record<string, string | number>, text?: string) => SVGElement} */
function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, String(value)));
  made.textContent = text;
  return made;
}

export class Chart {
  /** @type {Sample[]} */
  #samples = [];

  clear() {
    this.#samples = [];
    element("chart", SVGSVGElement).replaceChildren();
  }

  /**
   * @param {Sample} latest
   * @param {string} [other] The body that the contact is with.
   */
  add(latest, other) {
    const { time, friction, limit } = latest;
    this.#samples = [...this.#samples.filter((sample) => sample.time < time && sample.time >= time - SECONDS), latest];
    // An impact's limit is far above the rest, and would flatten them.
    const heights = this.#samples
      .map((sample) => Math.max(sample.limit, sample.friction))
      .sort((left, right) => left - right);
    const highest = 1.15 * Math.max(heights[Math.floor(0.9 * (heights.length - 1))], limit, 1e-9);
    const start = Math.max(time - SECONDS, this.#samples[0].time);
    /** @type {(sample: Sample, field: "friction" | "limit") => number[]} */
    const place = (sample, field) => [
      LEFT + ((RIGHT - LEFT) * (sample.time - start)) / SECONDS,
      BOTTOM - (BOTTOM - TOP) * Math.min(sample[field] / highest, 1),
    ];
    const points = (/** @type {"friction" | "limit"} */ field) =>
      this.#samples.map((sample) => place(sample, field)).join(" ");
    const [cx, cy] = place(latest, "friction");
    element("chart", SVGSVGElement).replaceChildren(
      shape("rect", { x: LEFT, y: TOP, width: RIGHT - LEFT, height: BOTTOM - TOP, fill: "#f6f8fa", stroke: "#d0d7de" }),
      shape("polyline", { points: points("friction"), stroke: css(VERMILION) }),
      shape("polyline", { points: points("limit"), stroke: css(INK), "stroke-dasharray": "4 4" }),
      shape("circle", { cx, cy, r: 2.5, fill: css(VERMILION) }),
      shape("text", { x: LEFT, y: 12, fill: "#a84a00" }, `── friction ${figure(friction)} N`),
      shape("text", { x: RIGHT, y: 12, "text-anchor": "end", fill: css(INK) }, `- - limit ${figure(limit)} N`),
      shape(
        "text",
        { x: (LEFT + RIGHT) / 2, y: 110, "text-anchor": "middle", fill: "#57606a" },
        other ? `on ${other.slice(0, 30)}` : "no contact",
      ),
      shape("text", { x: LEFT, y: 110, fill: "#57606a" }, `${start.toFixed(1)} s`),
      shape("text", { x: RIGHT, y: 110, "text-anchor": "end", fill: "#57606a" }, `${(start + SECONDS).toFixed(1)} s`),
    );
  }
}
