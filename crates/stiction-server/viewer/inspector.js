// The panel for the selected body: choosing it, pushing it and removing it.

import { scale, unit } from "./math.js";
import { figure, input, on, part, say, select } from "./page.js";
import { GRAVITY } from "./pushing.js";

/** @import { Vector } from "./math.js" */
/** @import { Pushing } from "./pushing.js" */
/** @import { Viewer } from "./viewer.js" */
/** @import { Body } from "./world.js" */

/** A longer list of bodies is slow to open. The rest can be clicked, or reached by key. */
const LISTED = 1000;

/** @type {(viewer: Viewer, pushing: Pushing) => void} */
export function inspector(viewer, pushing) {
  /** @type {(id: string, event: string, work: (body: Body) => unknown) => void} */
  const withBody = (id, event, work) => on(id, event, () => viewer.selected && work(viewer.selected));

  /** @type {(id: string) => Vector} */
  function chosen(id) {
    const [[x, y, z], size] = [select("direction").value.split(",").map(Number), input(id).valueAsNumber];
    if (!(size >= 0)) {
      throw new Error("Give it a size: a number of zero or more.");
    }
    return scale(unit([x, y, z]), size);
  }

  let isListStale = false;
  function listBodies() {
    isListStale = false;
    const listed = new Set([...viewer.world.bodies.values()].slice(0, LISTED).concat(viewer.selected ?? []));
    const options = [...listed].map((body) => new Option(body.name, String(body.number)));
    select("body").replaceChildren(new Option("Select a body", ""), ...options);
    select("body").value = String(viewer.selected?.number ?? "");
  }

  function showFacts() {
    const body = viewer.selected;
    const state = body?.isFrozen ? "frozen" : body?.isResting ? "at rest" : "moving";
    const nature =
      body?.kind === "dynamic" ? `${figure(body.mass)} kg · ${state}` : body?.isSensor ? "sensor" : body?.kind;
    const place = body?.position.map((part) => figure(Math.abs(part) < 1e-5 ? 0 : part)).join(", ");
    const warmth = body && !Number.isNaN(body.temperature) && `${body.temperature.toFixed(1)} °C`;
    const magnet =
      body?.magnet &&
      `${body.magnet.pole ?? ""} magnet of ${figure(body.magnet.pull)} N to ${figure(body.magnet.range)} m`.trim();
    say("facts", body ? [body.material, nature, `at ${place}`, warmth, magnet].filter(Boolean).join(" · ") : "");
  }

  let shown = "";
  viewer.on("select", () => {
    const body = viewer.selected;
    part("pushing").hidden = body?.kind !== "dynamic";
    part("removing").hidden = !body;
    // A reset selects the same body anew, and the sizes that the user chose are to stay.
    if (body && body.name !== shown) {
      input("impulse-size").value = String(
        Number((body.mass * Math.sqrt(GRAVITY * (body.radius || 0.1))).toPrecision(1)),
      );
      input("force-size").value = String(Number((0.4 * body.mass * GRAVITY).toPrecision(1)));
    }
    shown = body?.name ?? "";
    listBodies();
    showFacts();
  });
  // Rebuilding the list in every frame of a rain would be slow, and would close it under the user's hand.
  viewer.on("leave", listBodies);
  viewer.on("start", listBodies);
  viewer.on("turnover", () => (isListStale = true));
  for (const event of ["focus", "pointerdown"]) {
    on("body", event, () => isListStale && listBodies());
  }
  setInterval(showFacts, 100);

  on("body", "change", () => viewer.select(viewer.world.bodies.get(Number.parseInt(select("body").value)) ?? null));
  withBody("impulse", "click", (body) => pushing.strike(body, chosen("impulse-size")));
  withBody("force", "click", (body) =>
    pushing.force ? pushing.stopPushing() : pushing.push(body, chosen("force-size")),
  );
  for (const id of ["force-size", "direction"]) {
    on(id, "change", () => pushing.force && pushing.push(pushing.force.body, chosen("force-size")));
  }
  withBody("hold", "click", (body) => (pushing.hand ? pushing.letGo() : pushing.grab(body, body.centre)));
  withBody("remove", "click", (body) => viewer.connection.act({ body: body.name, remove: true }));
  for (const id of ["impulse", "force"]) {
    input(`${id}-size`).addEventListener("keydown", ({ key }) => {
      // A force that is held already takes its new size from the change.
      if (key === "Enter" && part(id).ariaPressed !== "true") {
        part(id).click();
      }
    });
  }
}
