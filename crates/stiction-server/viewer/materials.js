// The coefficients of the materials in use, and of the pairs that override them, to change while the world runs.

import { make, notify, part, select } from "./page.js";

/** @import { Viewer } from "./viewer.js" */

const FIELDS = {
  static_friction: "Static",
  kinetic_friction: "Kinetic",
  rolling_friction: "Rolling",
  restitution: "Bounce",
};

const MOST_ROWS = 20;

/** @param {Viewer} viewer */
export function materials(viewer) {
  /** @type {Map<string, HTMLInputElement>} */
  const boxes = new Map();
  let rowsShown = "";
  /** @type {object[]} The changes so far, to make again after a reset. */
  let edits = [];

  /** @type {(title: string, key: string, which: object) => HTMLElement} */
  function row(title, key, which) {
    const cells = Object.entries(FIELDS).map(([field, label]) => {
      const box = Object.assign(document.createElement("input"), {
        type: "number",
        min: "0",
        step: "0.05",
        ariaLabel: `${label} of ${title}`,
      });
      box.addEventListener("change", () => {
        const edit = { [key]: { ...which, [field]: box.valueAsNumber } };
        const change = box.value ? viewer.connection.act(edit).then(() => edits.push(edit)) : Promise.resolve();
        change.catch(notify).then(refresh).catch(notify);
      });
      boxes.set(JSON.stringify([which, field]), box);
      return make("td", box);
    });
    return make("tr", make("td", title), ...cells);
  }

  async function refresh() {
    const [listed, rules] = await Promise.all(
      ["materials", "rules"].map((route) => viewer.connection.request("GET", route)),
    );
    const isDefined = (/** @type {any} */ pair) =>
      rules.pairs.some(
        (/** @type {any} */ own) =>
          JSON.stringify(own.materials.toSorted()) === JSON.stringify(pair.materials.toSorted()),
      );
    /** @type {[string, string, object, Record<string, number>][]} */
    const rows = [
      ...listed.in_use.map((/** @type {string} */ name) => [name, "define_material", { name }, listed.materials[name]]),
      ...listed.pairs
        .filter(isDefined)
        .map((/** @type {any} */ pair) => [
          pair.materials.join(" on "),
          "define_pair",
          { materials: pair.materials },
          pair,
        ]),
    ].slice(0, MOST_ROWS);
    // The boxes stay while the rows do, so that the focus is not lost.
    if (rowsShown !== (rowsShown = JSON.stringify(rows.map(([, , which]) => which)))) {
      boxes.clear();
      const head = make("tr", make("th", "Material"), ...Object.values(FIELDS).map((label) => make("th", label)));
      part("materials").replaceChildren(head, ...rows.map(([title, key, which]) => row(title, key, which)));
      const names = new Set([...listed.in_use.toReversed(), ...Object.keys(listed.materials)]);
      select("drop-material").replaceChildren(...[...names].map((name) => new Option(name, name)));
    }
    for (const [, , which, values] of rows) {
      for (const field of Object.keys(FIELDS)) {
        Object.assign(boxes.get(JSON.stringify([which, field])) ?? {}, { value: Number(values[field].toPrecision(4)) });
      }
    }
  }

  const known = new Set();
  viewer.on("leave", () => {
    [edits, rowsShown] = [[], ""];
    part("materials").replaceChildren();
  });
  viewer.on("start", () => {
    const again = edits.length > 0 && viewer.world.frame === 0 ? viewer.connection.act(edits) : Promise.resolve();
    again.then(refresh).catch(notify);
  });
  viewer.on("turnover", () => {
    const [before, isFirst] = [known.size, rowsShown === ""];
    viewer.world.bodies.forEach((body) => known.add(body.material));
    if (known.size > before && !isFirst) {
      refresh().catch(notify);
    }
  });
}
