// A word for each body that leaves the world, with the cause where the history has it.

import { FEW_BODIES } from "./history.js";
import { notify } from "./page.js";

/** @import { History } from "./history.js" */
/** @import { Viewer } from "./viewer.js" */

/** @type {(viewer: Viewer, history: History) => void} */
export function departures(viewer, history) {
  /** @param {string[]} names */
  async function tell([name, ...others]) {
    const route = `bodies/${encodeURIComponent(name)}/why`;
    const why = history.hasFrames && (await viewer.connection.request("GET", route).catch(() => null));
    const cause = why?.method === "removed" ? why.causes[0]?.text : undefined;
    notify(`${cause ?? `${name} has left the world`}.${others.length > 0 ? ` ${others.length} more left too.` : ""}`);
  }

  /** @type {string[]} In a large world bodies may come and go all the time, so only the selected one is watched. */
  let watched = [];
  const watch = () => {
    const { world, selected } = viewer;
    watched = world.bodies.size <= FEW_BODIES ? [...world.named.keys()] : selected ? [selected.name] : [];
  };
  viewer.on("start", watch);
  viewer.on("frame", () => {
    const gone = watched.filter((name) => !viewer.world.named.has(name));
    watch();
    if (gone.length > 0) {
      tell(gone).catch(notify);
    }
  });
}
