// The palette of Okabe and Ito (2008), whose hues stay apart for colour-blind eyes. No meaning rests on hue alone.

import { between, clamp } from "./math.js";

/** @import { Vector } from "./math.js" */

/** @type {(hex: number) => Vector} */
const rgb = (hex) => [(hex >> 16) / 255, ((hex >> 8) & 255) / 255, (hex & 255) / 255];

/** @type {(colour: Vector) => string} */
export const css = (colour) => `rgb(${colour.map((part) => Math.round(255 * part)).join(" ")})`;

export const BLUE = rgb(0x0072b2);
export const SKY_BLUE = rgb(0x56b4e9);
export const GREEN = rgb(0x009e73);
export const ORANGE = rgb(0xe69f00);
export const VERMILION = rgb(0xd55e00);
export const PURPLE = rgb(0xcc79a7);
export const INK = rgb(0x1c2128);
export const GREY = rgb(0x8a939e);

export const RESTING = rgb(0x7f9bb8);
export const FROZEN = rgb(0xdcecf7);

export const BODIES = [0xe69f00, 0x56b4e9, 0x2fb391, 0xe07a3c, 0xcc79a7, 0x4a8fc7, 0xe3d24f].map(rgb);
export const FLOORS = [0xd5d6d4, 0xb4c3d2, 0xd3c7b0, 0xb9c9bb].map(rgb);

/** From cold to hot. It darkens all the way, so it reads in grey too. */
export const HEAT = [0xe4e6ea, 0xf6cf65, 0xe8762c, 0xa32a5c, 0x3b0f70].map(rgb);

/** @type {(share: number) => Vector} */
export function heat(share) {
  const along = clamp(share, 0, 0.9999) * (HEAT.length - 1);
  return between(HEAT[Math.floor(along)], HEAT[Math.floor(along) + 1], along % 1);
}
