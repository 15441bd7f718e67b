// The selected body's `why`: its sentence, its forces as a table and as arrows, its causes and its chart.

import { Chart } from "./chart.js";
import { BLUE, GREEN, GREY, INK, PURPLE, SKY_BLUE, VERMILION } from "./colours.js";
import { end } from "./edges.js";
import { nearest } from "./geometry.js";
import { FEW_BODIES } from "./history.js";
import { add, between, length, scale, unit } from "./math.js";
import { figure, input, make, on, part, say, swatch } from "./page.js";

/** @import { History } from "./history.js" */
/** @import { Vector } from "./math.js" */
/** @import { Overlay } from "./overlay.js" */
/** @import { Viewer } from "./viewer.js" */

/** @typedef {{ time: number, text: string }} Cause */

/** @typedef {{ source: string, other: string | null, link?: string, force: Vector }} Force */
/** @typedef {{ other: string, state: string, friction: number, limit: number }} Grip */

/** Milliseconds between questions while the world plays. */
const PAUSE = 80;

/** The largest force's arrow, in pixels. */
const LONGEST = 130;

const [MOST_FORCES, MOST_CAUSES] = [10, 12];

/** @type {Record<string, Vector>} */
const COLOURS = {
  gravity: INK,
  normal_load: BLUE,
  impact: BLUE,
  friction: VERMILION,
  push: PURPLE,
  action: PURPLE,
  hand: PURPLE,
  legs: PURPLE,
  magnet: PURPLE,
  air: SKY_BLUE,
};

/** @param {Force} force */
const colour = ({ source, link }) => (link ? GREEN : (COLOURS[source] ?? GREY));

/** @param {Force} force */
const title = ({ source }) => source.replace("_", " ");

export class Why {
  #viewer;
  #history;
  #chart = new Chart();
  /** @type {Force[]} */
  #forces = [];
  /** The body and the frame that were last asked about. */
  #asked = "";
  #isAsking = false;

  /**
   * @param {Viewer} viewer
   * @param {History} history
   */
  constructor(viewer, history) {
    this.#viewer = viewer;
    this.#history = history;
    let world = viewer.id;
    viewer.on("start", () => {
      if (world !== viewer.id) {
        [world, input("explain").checked] = [viewer.id, viewer.world.bulk <= FEW_BODIES];
      }
      this.#clear();
    });
    viewer.on("select", () => this.#clear());
    on("explain", "change", () => this.#clear());
    setInterval(() => this.#ask(), PAUSE);
  }

  get isShown() {
    return this.#viewer.selected !== null && input("explain").checked;
  }

  #clear() {
    [this.#forces, this.#asked, this.#viewer.isStale] = [[], "", true];
    this.#chart.clear();
    part("why").hidden = !this.isShown;
    say("summary", "Play or run one frame, to see why it moves or does not.");
    ["forces", "causes"].forEach((id) => part(id).replaceChildren());
  }

  async #ask() {
    const { selected, world, isConnected } = this.#viewer;
    const question = `${selected?.number} ${world.frame}`;
    if (!selected || !this.isShown || !isConnected || this.#isAsking || this.#asked === question || document.hidden) {
      return;
    }
    this.#isAsking = true;
    try {
      this.#asked = question;
      await this.#history.keep();
      if (this.#history.hasFrames) {
        const why = await this.#viewer.connection.request("GET", `bodies/${encodeURIComponent(selected.name)}/why`);
        if (this.#asked === question) {
          this.#show(why);
        }
      }
    } catch (problem) {
      say("summary", problem instanceof Error ? problem.message : String(problem));
    }
    this.#isAsking = false;
  }

  /** @param {{ summary: string, time: number[], forces: Force[], contacts: Grip[], causes: Cause[], other_causes: Cause[][] }} why */
  #show({ summary, time, forces, contacts, causes, other_causes: others }) {
    const largest = forces.toSorted((left, right) => length(right.force) - length(left.force)).slice(0, MOST_FORCES);
    this.#forces = forces.filter(
      (force) => largest.includes(force) && length(force.force) > 1e-5 * length(largest[0].force),
    );
    this.#viewer.isStale = true;
    say("summary", summary);
    const row = (/** @type {Force} */ force) => {
      const grip = contacts.find((grip) => force.source === "friction" && grip.other === force.other);
      const name = make(
        "td",
        swatch([colour(force)]),
        title(force),
        force.link ? ` “${force.link}”` : "",
        force.other ? ` from ${force.other}` : "",
      );
      return make("tr", name, make("td", `${figure(length(force.force))}${grip ? ` of ${figure(grip.limit)}` : ""} N`));
    };
    part("forces").replaceChildren(...this.#forces.map(row));
    const lines = causes.map((cause) => make("li", `${cause.text} (${cause.time.toFixed(2)}\u00a0s)`));
    if (lines.length > MOST_CAUSES) {
      lines.splice(
        MOST_CAUSES / 2,
        lines.length - MOST_CAUSES,
        make("li", `of ${lines.length - MOST_CAUSES} more steps`),
      );
    }
    const roots = others.flatMap((chain) => chain.slice(-1));
    lines.push(...roots.map((root) => make("li", `and also: ${root.text} (${root.time.toFixed(2)}\u00a0s)`)));
    part("causes").replaceChildren(...lines);
    // The contact that is nearest to slipping is the one to watch, and of idle ones the strongest.
    const strain = (/** @type {Grip} */ grip) => Math.round((20 * grip.friction) / grip.limit) || 0;
    const [grip] = contacts.toSorted((left, right) => strain(right) - strain(left) || right.limit - left.limit);
    this.#chart.add({ time: time[1], friction: grip?.friction ?? 0, limit: grip?.limit ?? 0 }, grip?.other);
  }

  /** @param {Overlay} overlay */
  draw(overlay) {
    const { selected, world, camera } = this.#viewer;
    const largest = Math.max(...this.#forces.map((force) => length(force.force)));
    for (const force of selected ? this.#forces : []) {
      const pixels = (LONGEST * length(force.force)) / largest;
      if (selected && pixels >= 3) {
        // A contact's force starts on the face that it acts on, so that it does not lie along the weight.
        const isContact = ["normal_load", "friction", "impact"].includes(force.source);
        const other = !isContact ? undefined : world.named.get(force.other ?? "");
        const face = other
          ? between(nearest(selected, end(other, selected)), nearest(other, selected.centre), 0.5)
          : selected.centre;
        const aside =
          force.source === "normal_load"
            ? scale(camera.axes().right, (force.force[1] < 0 ? -10 : 10) * camera.pixel())
            : null;
        const from = aside ? add(face, aside) : face;
        const tip = add(from, scale(unit(force.force), pixels * camera.pixel()));
        overlay.arrow(from, tip, colour(force));
        overlay.label(tip, `${title(force)} ${figure(length(force.force))} N`, from);
      }
    }
  }
}
