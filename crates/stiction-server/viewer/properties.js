// The selected body's links, and what its material has besides the coefficients that the friction table edits.

import { length } from "./math.js";
import { figure, make, notify, part, say } from "./page.js";

/** @import { Vector } from "./math.js" */
/** @import { Viewer } from "./viewer.js" */

/** @typedef {{ name: string, kind: string, bodies: string[], force: Vector, torque: Vector, extent: number }} LinkRow */

const INTERVAL = 250;
const MOST_LINKS = 8;

/** @type {Record<string, string>} */
const EXTENT_UNITS = { spring: " m", distance: " m", slider: " m", hinge: "°", wheel: "°", ball: "°" };

/** @type {(values: Record<string, any>, hasHeat: boolean) => string} */
function describe(values, hasHeat) {
  const { friction_law: law, facets, stiffness, damping = 0, twisting_friction: twisting, fade_share: share } = values;
  const words = [
    law === "pyramid" && `friction in a pyramid of ${facets} facets`,
    law === "constant-limit" && "friction with a constant limit, in newtons",
    twisting && `twisting friction ${figure(twisting)}`,
    stiffness && `soft: ${figure(stiffness)} N/m and ${figure(damping)} N·s/m`,
    values.magnetic && "magnetic",
    values.sound_speed && `sound at ${figure(values.sound_speed)} m/s`,
    hasHeat && `${figure(values.specific_heat)} J/(kg·K) · ${figure(values.conductivity)} W/(m·K)`,
    share !== undefined && `friction fades to ${figure(100 * share)}% from ${values.fade_from} to ${values.fade_to} °C`,
  ];
  return words.filter(Boolean).join(" · ");
}

/** @param {Viewer} viewer */
export function properties(viewer) {
  const { world } = viewer;
  let [asked, isAsking] = ["", false];

  async function showMaterial() {
    const body = viewer.selected;
    const values = body && (await viewer.connection.request("GET", "materials")).materials[body.material];
    if (body === viewer.selected) {
      say("substance", values ? describe(values, world.hasTemperatures) : "");
    }
  }

  /** @type {(link: LinkRow, own: string) => HTMLElement} */
  function row({ name, kind, bodies, force, torque, extent }, own) {
    const { motor, servo } = world.links.get(name) ?? {};
    const unit = ["hinge", "wheel", "ball"].includes(kind) ? "rad/s" : "m/s";
    const drive = motor?.strength ? `, motor at ${figure(motor.speed)} ${unit}` : "";
    const aim = servo ? `, servo to ${figure(servo.target ?? 0)}${EXTENT_UNITS[kind] ?? ""}` : "";
    const figures = [
      kind !== "gear" && `${figure(length(force))} N`,
      (kind === "gear" || length(torque) > 1e-6) && `${figure(length(torque))} N·m`,
      kind in EXTENT_UNITS && figure(Math.abs(extent) < 1e-6 ? 0 : extent) + EXTENT_UNITS[kind],
    ];
    const other = bodies.find((body) => body !== own) ?? "the world";
    return make("li", `${kind} “${name}” to ${other}${drive}${aim}: ${figures.filter(Boolean).join(", ")}`);
  }

  async function showLinks() {
    const body = viewer.selected;
    const question = `${body?.number} ${world.frame} ${world.links.size}`;
    if (isAsking || asked === question || !viewer.isConnected || document.hidden) {
      return;
    }
    [asked, isAsking] = [question, true];
    const isLinked = body && [...world.links.values()].some((link) => link.bodies.includes(body.name));
    // It may have left meanwhile.
    const detail =
      isLinked && (await viewer.connection.request("GET", `bodies/${encodeURIComponent(body.name)}`).catch(() => null));
    /** @type {LinkRow[]} */
    const links = (body === viewer.selected && detail?.links) || [];
    const more = links.length > MOST_LINKS ? [make("li", `and ${links.length - MOST_LINKS} more links`)] : [];
    part("links").replaceChildren(...links.slice(0, MOST_LINKS).map((link) => row(link, body?.name ?? "")), ...more);
    isAsking = false;
  }

  viewer.on("select", () => {
    asked = "";
    part("links").replaceChildren();
    showMaterial().catch(notify);
  });
  setInterval(showLinks, INTERVAL);
}
