// The meshes that imported models are drawn with, in place of their collision shapes.

import { input, notify, part } from "./page.js";
import { Surface } from "./surface.js";

/** @import { Quaternion, Vector } from "./math.js" */
/** @import { Viewer } from "./viewer.js" */

/**
 * Triangles of one colour, at their place on a body. With no colour they take the body's.
 * @typedef {{ surface: Surface, colour?: number[], position: Vector, rotation: Quaternion, scale: Vector }} Figure
 */

/** @typedef {{ vertices: Vector[], triangles: number[][], colour: number[] | null }} Skin */

/** White would be lost against the sky. */
const BRIGHTEST = 0.85;

/** @type {(linear: number[]) => number[]} As a screen has it, with an opacity only if it can be seen through. */
const shown = ([red, green, blue, opacity]) => [
  ...[red, green, blue].map((part) => BRIGHTEST * Math.max(part, 0) ** (1 / 2.2)),
  ...(opacity < 1 ? [opacity] : []),
];

/** @type {(answer: { looks: Record<string, any[]>, skins: Skin[] }) => Map<string, Figure[]>} */
function read({ looks, skins }) {
  const drawn = skins.map(({ vertices, triangles, colour }) => ({
    surface: new Surface(vertices, triangles),
    colour: colour ? shown(colour) : undefined,
  }));
  /** @type {(figure: any) => Figure[]} */
  const figures = ({ skins: own, ...place }) => own.map((/** @type {number} */ skin) => ({ ...drawn[skin], ...place }));
  return new Map(Object.entries(looks).map(([name, look]) => [name, look.flatMap(figures)]));
}

/**
 * Fetches them once a body has one. Returns what gives those that are to be drawn, by name.
 * @type {(viewer: Viewer) => () => Map<string, Figure[]>}
 */
export function looks(viewer) {
  /** @type {Map<string, Figure[]>} */
  const none = new Map();
  let [known, asked] = [none, /** @type {string | undefined} */ (undefined)];

  async function fetchOnce() {
    if (asked === viewer.id || ![...viewer.world.bodies.values()].some((body) => body.look !== undefined)) {
      return;
    }
    const id = (asked = viewer.id);
    const answer = await viewer.connection.request("GET", "looks");
    if (id === viewer.id) {
      [known, part("shaping").hidden, viewer.isStale] = [read(answer), false, true];
    }
  }

  viewer.on("turnover", () => fetchOnce().catch(notify));
  viewer.on("leave", () => ([known, asked, part("shaping").hidden] = [none, undefined, true]));
  return () => (input("shapes").checked ? none : known);
}
