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
const INTERVAL = 1000;

/** @param {Viewer} viewer */
export function materials(viewer) {
  /** @type {Map<string, HTMLInputElement>} */
  const boxes = new Map();
  let rowsShown = "";
  /** @type {Set<HTMLInputElement>} Those whose changes the world has yet to answer. */
  const unanswered = new Set();

  /** @type {() => object[]} The changes to this world from any of the browser's tabs, to make again after a reset. */
  function edits() {
    const kept = JSON.parse(localStorage.getItem("edits") ?? "null");
    return kept && kept.world === viewer.id ? kept.edits : [];
  }

  /** @type {(box: HTMLInputElement, edit: object) => Promise<void>} */
  async function change(box, edit) {
    unanswered.add(box);
    try {
      await viewer.connection.act(edit);
      localStorage.setItem("edits", JSON.stringify({ world: viewer.id, edits: [...edits(), edit] }));
    } finally {
      unanswered.delete(box);
    }
  }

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
        (box.value ? change(box, edit) : Promise.resolve()).catch(notify).then(refresh).catch(notify);
      });
      boxes.set(JSON.stringify([which, field]), box);
      return make("td", box);
    });
    return make("tr", make("td", title), ...cells);
  }

  let refreshes = 0;
  async function refresh() {
    const number = ++refreshes;
    const [listed, rules] = await Promise.all(
      ["materials", "rules"].map((route) => viewer.connection.request("GET", route)),
    );
    if (number !== refreshes) {
      return;
    }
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
    const layout = JSON.stringify(rows.map(([, , which]) => which));
    if (rowsShown !== layout && !part("materials").contains(document.activeElement)) {
      rowsShown = layout;
      boxes.clear();
      const head = make("tr", make("th", "Material"), ...Object.values(FIELDS).map((label) => make("th", label)));
      part("materials").replaceChildren(head, ...rows.map(([title, key, which]) => row(title, key, which)));
      const names = new Set([...listed.in_use.toReversed(), ...Object.keys(listed.materials)]);
      select("drop-material").replaceChildren(...[...names].map((name) => new Option(name, name)));
    }
    for (const [, , which, values] of rows) {
      for (const field of Object.keys(FIELDS)) {
        const [box, text] = [boxes.get(JSON.stringify([which, field])), String(Number(values[field].toPrecision(4)))];
        if (box && box !== document.activeElement && !unanswered.has(box) && box.value !== text) {
          box.value = text;
        }
      }
    }
  }

  viewer.on("leave", () => {
    [rowsShown, refreshes] = ["", refreshes + 1];
    part("materials").replaceChildren();
  });
  viewer.on("start", () => {
    const again = edits().length > 0 && viewer.world.frame === 0 ? viewer.connection.act(edits()) : Promise.resolve();
    again.then(refresh).catch(notify);
  });
  // Other clients change them too, and new bodies bring new ones. A box that had the focus may have been passed over.
  let isDue = false;
  viewer.on("rules", () => (isDue = true));
  viewer.on("turnover", () => (isDue = true));
  part("materials").addEventListener("focusout", () => (isDue = true));
  setInterval(() => {
    if (isDue && viewer.isConnected && !document.hidden) {
      isDue = false;
      refresh().catch(() => (isDue = true));
    }
  }, INTERVAL);
}
