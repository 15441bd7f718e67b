// A slider for each servo, which sets its target.

import { figure, make, notify, part } from "./page.js";

/** @import { Viewer } from "./viewer.js" */
/** @import { Link } from "./world.js" */

/** @typedef {{ link: string, freedom?: string, target: number, limits?: number[], isTurn: boolean }} Servo */

/** Past this many, only those on the selected body have one. */
const MOST = 60;

/** How far a slider with no limits reaches either way, in degrees and in metres. */
const [TURN, SLIDE] = [180, 1];

/** @type {(link: Link) => Servo[]} One with no spring has no target to go to. */
function servosOf({ name, kind, servo, limits, twist_limits: twist, freedoms = {} }) {
  // A wheel's limits are its suspension's, and a ball's are its swing's.
  const own = { servo, limits: kind === "ball" ? twist : kind === "wheel" ? undefined : limits };
  return [/** @type {const} */ ([undefined, own]), ...Object.entries(freedoms)].flatMap(([freedom, travel]) => {
    if (typeof travel !== "object" || !travel.servo?.stiffness) {
      return [];
    }
    const isTurn = freedom ? freedom.startsWith("turn") : ["hinge", "wheel", "ball"].includes(kind);
    const target = travel.servo.target ?? 0;
    return [
      {
        link: name,
        freedom,
        target,
        isTurn,
        limits: travel.limits ?? (kind === "distance" ? [0, target + SLIDE] : undefined),
      },
    ];
  });
}

/** @type {(viewer: Viewer, servo: Servo) => { row: HTMLElement, show: (target: number) => void }} */
function control(viewer, { link, freedom, target, limits, isTurn }) {
  const [name, reach] = [freedom ? `${link} ${freedom}` : link, isTurn ? TURN : SLIDE];
  const [min, max] = limits ?? [Math.min(target, -reach), Math.max(target, reach)];
  const slider = Object.assign(document.createElement("input"), {
    type: "range",
    min,
    max,
    step: "any",
    ariaLabel: name,
  });
  const reading = make("output");
  const say = (/** @type {number} */ value) => (reading.textContent = figure(value) + (isTurn ? "°" : " m"));
  let [isSending, isHeld, sent] = [false, false, NaN];

  // One at a time, and then the latest, so that a drag cannot outrun the server.
  async function send() {
    say(slider.valueAsNumber);
    if (!isSending) {
      isSending = true;
      do {
        sent = slider.valueAsNumber;
        await viewer.connection.act({ set_servo: { link, freedom, target: sent } }).catch(notify);
      } while (sent !== slider.valueAsNumber);
      isSending = false;
    }
  }

  slider.addEventListener("input", send);
  const show = (/** @type {number} */ value) => {
    if (!isSending && !isHeld) {
      if (!limits) {
        Object.assign(slider, { min: Math.min(min, value), max: Math.max(max, value) });
      }
      slider.value = String(value);
      say(value);
    }
  };
  // An earlier target would pull the thumb from under the pointer.
  slider.addEventListener("pointerdown", () => (isHeld = true));
  slider.addEventListener("lostpointercapture", () => (isHeld = false));
  slider.addEventListener("pointerup", () => (isHeld = false));
  return { row: make("li", Object.assign(make("span", name), { title: name }), slider, reading), show };
}

/** @param {Viewer} viewer */
export function servos(viewer) {
  const { world } = viewer;
  let [listed, seen, controls] = ["", -1, /** @type {ReturnType<typeof control>[]} */ ([])];

  function update() {
    const all = [...world.links.values()].flatMap(servosOf);
    const isNear = (/** @type {Servo} */ { link }) =>
      world.links.get(link)?.bodies.includes(viewer.selected?.name ?? "");
    const shown = all.length > MOST ? all.filter(isNear).slice(0, MOST) : all;
    const names = JSON.stringify([viewer.id, shown.map(({ link, freedom }) => [link, freedom])]);
    if (names !== listed) {
      [listed, controls] = [names, shown.map((servo) => control(viewer, servo))];
      part("servos").replaceChildren(...controls.map(({ row }) => row));
    }
    shown.forEach((servo, place) => controls[place].show(servo.target));
    [seen, part("driving").hidden, part("more-servos").hidden] = [
      world.linkChanges,
      all.length === 0,
      all.length <= MOST,
    ];
  }

  viewer.on("frame", () => seen !== world.linkChanges && update());
  viewer.on("select", update);
}
