// The panel for the selected body: choosing it, pushing it, tilting it and removing it.

import { after, clamp, rotate, scale, unit } from "./math.js";
import { figure, input, notify, on, part, say, select } from "./page.js";
import { GRAVITY } from "./pushing.js";

/** @import { Quaternion, Vector } from "./math.js" */
/** @import { Pushing } from "./pushing.js" */
/** @import { Viewer } from "./viewer.js" */
/** @import { Body } from "./world.js" */

/** A longer list of bodies is slow to open. The rest can be clicked, or reached by key. */
const LISTED = 1000;

/** A tilt takes this many seconds times the root of its degrees, which keeps its acceleration to 0.2 rad/s². */
const GENTLE = 0.7;

/** @type {(rotation: Quaternion) => number} */
function tiltOf(rotation) {
  const [x, y] = rotate(rotation, [0, 1, 0]);
  return (Math.atan2(-x, y) * 180) / Math.PI;
}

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

  /** @param {number} degrees */
  function showTilt(degrees) {
    input("tilt").value = input("tilt-slider").value = degrees.toFixed(1);
  }

  /** @type {(body: Body, degrees: number) => Promise<unknown>} */
  function tilt(body, degrees) {
    if (!Number.isFinite(degrees)) {
      throw new Error("Give the tilt in degrees.");
    }
    const wanted = clamp(degrees, -90, 90);
    const change = wanted - tiltOf(body.rotation);
    const rotation = after(
      [0, 0, Math.sin((change * Math.PI) / 360), Math.cos((change * Math.PI) / 360)],
      body.rotation,
    );
    showTilt(wanted);
    if (!viewer.isPlaying) {
      notify("The tilt begins when the world plays.");
    }
    return viewer.connection.act({
      body: body.name,
      target: { rotation },
      duration: GENTLE * Math.sqrt(Math.abs(change) + 0.5),
      ease: true,
    });
  }

  let shown = "";
  viewer.on("select", () => {
    const body = viewer.selected;
    part("pushing").hidden = body?.kind !== "dynamic";
    part("tilting").hidden = !body || body.kind === "dynamic";
    part("removing").hidden = !body;
    // A reset selects the same body anew, and the sizes that the user chose are to stay.
    if (body && body.name !== shown) {
      input("impulse-size").value = String(
        Number((body.mass * Math.sqrt(GRAVITY * (body.radius || 0.1))).toPrecision(1)),
      );
      input("force-size").value = String(Number((0.4 * body.mass * GRAVITY).toPrecision(1)));
    }
    shown = body?.name ?? "";
    showTilt(body ? tiltOf(body.rotation) : 0);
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
  withBody("tilt", "change", (body) => tilt(body, input("tilt").valueAsNumber));
  withBody("tilt-slider", "input", (body) => tilt(body, input("tilt-slider").valueAsNumber));
}
