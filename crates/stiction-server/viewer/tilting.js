// Tilting a fixed or kinematic body, gently enough that what lies on it lets go at the angle of repose.

import { nearest } from "./geometry.js";
import { add, after, clamp, length, rotate, scale, subtract } from "./math.js";
import { input, notify, on, part } from "./page.js";

/** @import { Quaternion, Vector } from "./math.js" */
/** @import { Viewer } from "./viewer.js" */
/** @import { Body } from "./world.js" */

/** A tilt takes this many seconds times the root of its degrees, which keeps its acceleration to 0.2 rad/s². */
const GENTLE = 0.7;

/** At this many metres from the axis, that acceleration changes a rider's load by 1%. A longer arm turns more slowly. */
const ARM = 0.5;

/** Seconds after a tilt's end by which the page has its last pose. */
const LAG = 0.1;

/** @type {(rotation: Quaternion) => number} */
function tiltOf(rotation) {
  const [x, y] = rotate(rotation, [0, 1, 0]);
  return (Math.atan2(-x, y) * 180) / Math.PI;
}

/** @param {Viewer} viewer */
export function tilting(viewer) {
  const { world } = viewer;
  /** @type {{ ramp: Body, degrees: number } | null} What the user has asked for, and has yet to be sent. */
  let wanted = null;
  /** The world's time at which the last tilt is over. */
  let ending = -Infinity;
  let [isTyping, asked] = [false, NaN];

  /** @type {(ramp: Body) => { body: Body, seat: Vector }[]} The bodies that lie on it, each with its place. */
  const riders = (ramp) =>
    [...world.bodies.values()]
      .filter((body) => body.kind === "dynamic")
      .map((body) => ({ body, seat: nearest(ramp, body.centre) }))
      .filter(({ body, seat }) => length(subtract(body.centre, seat)) <= 1.5 * body.radius);

  /** @type {(degrees: number) => Quaternion} */
  const turnBy = (degrees) => [0, 0, Math.sin((degrees * Math.PI) / 360), Math.cos((degrees * Math.PI) / 360)];

  /** @type {(ramp: Body, degrees: number) => Promise<unknown>} Sets the experiment up anew, with what lies on it at rest. */
  function place(ramp, degrees) {
    const turn = turnBy(degrees - tiltOf(ramp.rotation));
    const carried = riders(ramp).flatMap(({ body }) => [
      { body: body.name, position: add(ramp.position, rotate(turn, subtract(body.position, ramp.position))) },
      { body: body.name, rotation: after(turn, body.rotation) },
      { body: body.name, velocity: [0, 0, 0] },
      { body: body.name, angular_velocity: [0, 0, 0] },
    ]);
    return viewer.connection.act([{ body: ramp.name, rotation: after(turn, ramp.rotation) }, ...carried]);
  }

  async function send() {
    if (!wanted) {
      return;
    }
    const [{ ramp, degrees }, places] = [wanted, riders(wanted.ramp).map(({ seat }) => seat)];
    const middle = places.length > 0 ? scale(places.reduce(add), 1 / places.length) : ramp.position;
    // A plane is the same wherever its origin lies on it, so that can go under its riders. Its pose must be exact for this.
    const shifts = ramp.solid === "plane" && length(subtract(middle, ramp.position)) > ARM;
    if (shifts && world.time < ending) {
      return;
    }
    const [axis, change] = [shifts ? middle : ramp.position, degrees - tiltOf(ramp.rotation)];
    const arm = places.reduce((most, [x, y]) => Math.max(most, Math.hypot(x - axis[0], y - axis[1])), ARM);
    const duration = GENTLE * Math.sqrt(((Math.abs(change) + 0.5) * arm) / ARM);
    const rotation = after(turnBy(change), ramp.rotation);
    [wanted, ending] = [null, world.time + duration + LAG];
    await viewer.connection.act([
      ...(shifts ? [{ body: ramp.name, position: axis }] : []),
      { body: ramp.name, target: { rotation }, duration, ease: true },
    ]);
  }

  function show() {
    const text = viewer.selected ? tiltOf(viewer.selected.rotation).toFixed(1) : "";
    // The picture lags the world, and must not take a slider back by a step.
    const isChosen = wanted !== null || world.time < ending || Math.abs(Number(text) - asked) < 1;
    for (const field of [input("tilt"), input("tilt-slider")]) {
      const isInUse = field === document.activeElement && (isTyping || isChosen);
      if (!isInUse && !part("tilting").hidden && field.valueAsNumber !== Number(text)) {
        field.value = text;
      }
    }
  }

  /** @param {string} id */
  function choose(id) {
    const [ramp, degrees] = [viewer.selected, input(id).valueAsNumber];
    isTyping = false;
    if (!Number.isFinite(degrees)) {
      throw new Error("Give the tilt in degrees.");
    }
    asked = clamp(degrees, -90, 90);
    if (ramp && !viewer.isPlaying) {
      [wanted, ending] = [null, world.time + LAG];
      notify("The ramp is set, with what lies on it at rest. The next frame shows it.");
      return place(ramp, asked);
    }
    wanted = ramp && { ramp, degrees: asked };
    return send();
  }

  viewer.on("start", () => ([wanted, ending] = [null, -Infinity]));
  viewer.on("select", () => {
    part("tilting").hidden = !viewer.selected || viewer.selected.kind === "dynamic";
    show();
  });
  viewer.on("frame", () => {
    send().catch(notify);
    show();
  });
  on("tilt", "input", () => (isTyping = true));
  on("tilt", "change", () => choose("tilt"));
  on("tilt-slider", "input", () => choose("tilt-slider"));
}
