// The page's elements, and words for it. Users' text only ever goes in as text.

import { css } from "./colours.js";

/** @import { Vector } from "./math.js" */

/**
 * @template {Element} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
export function element(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) {
    throw new Error(`The page has no ${kind.name} called ${id}.`);
  }
  return found;
}

export const part = (/** @type {string} */ id) => element(id, HTMLElement);
export const input = (/** @type {string} */ id) => element(id, HTMLInputElement);
export const select = (/** @type {string} */ id) => element(id, HTMLSelectElement);

/** @type {(tag: string, ...children: (Node | string)[]) => HTMLElement} */
export function make(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/**
 * Leaves the element alone if it already says so, which spares a layout and a screen reader.
 * @type {(id: string, text: string) => void}
 */
export function say(id, text) {
  if (part(id).textContent !== text) {
    part(id).textContent = text;
  }
}

/** @type {(colours: Vector[], gap?: number) => HTMLElement} */
export function swatch(colours, gap = 0) {
  const [made, [first]] = [make("span"), colours.map(css)];
  made.className = "swatch";
  made.style.background = gap
    ? `repeating-linear-gradient(90deg, ${first} 0 ${gap}px, transparent 0 ${gap + 2}px)`
    : `linear-gradient(90deg, ${[...colours, ...colours.slice(-1)].map(css).join()})`;
  return made;
}

/**
 * To three significant digits.
 * @type {(value: number) => string}
 */
export function figure(value) {
  const size = Math.abs(value);
  if (size >= 999.5 && size < 1e7) {
    return Math.round(value).toLocaleString("en");
  }
  return size < 1e-9 ? "0" : size < 1e-3 ? value.toExponential(1) : value.toPrecision(3);
}

let noticeTimer = 0;

/** @param {unknown} problem */
export function notify(problem) {
  part("notice").textContent = problem instanceof Error ? problem.message : String(problem);
  part("notice").hidden = false;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (part("notice").hidden = true), 6000);
}

/** @type {(id: string, event: string, work: () => unknown) => void} */
export function on(id, event, work) {
  part(id).addEventListener(event, () => (async () => work())().catch(notify));
}
