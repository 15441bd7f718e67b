// Which world is on show: one of the server's, or a new one from a built-in scene or crowd. The address keeps the choice.

import { showTrouble } from "./link.js";
import { make, notify, on, part, say, select } from "./page.js";
import { request, useToken } from "./server.js";

/** @import { Viewer } from "./viewer.js" */

const CROWD_BODIES = 1000;

/** @type {(label: string, options: HTMLOptionElement[]) => HTMLElement[]} */
const group = (label, options) => (options.length > 0 ? [Object.assign(make("optgroup", ...options), { label })] : []);

/** @type {(viewer: Viewer, play: () => Promise<void>) => Promise<void>} */
export async function picker(viewer, play) {
  let playsAtStart = false;
  /** The world that this page made, which it deletes on leaving it for another. */
  let own = JSON.parse(sessionStorage.getItem("own") ?? "null");

  async function list() {
    // An application may let its users see a world and not list the others.
    const [{ scenes = [], crowds = [] }, { worlds = [] }] = await Promise.all(
      ["scenes", "worlds"].map((route) => request("GET", route).catch(() => ({}))),
    );
    /** @type {Set<string>} */
    const ids = new Set(
      [viewer.id, ...worlds.slice(0, 200).map((/** @type {any} */ world) => world.id)].filter(Boolean),
    );
    /** @type {(kind: string, suffix: string) => (scene: { name: string, description: string }) => HTMLOptionElement} */
    const option = (kind, suffix) => (scene) =>
      Object.assign(new Option(scene.name + suffix, `${kind}/${scene.name}`), { title: scene.description });
    select("scene").replaceChildren(
      ...(viewer.id ? [] : [new Option("Choose a scene", "")]),
      ...group(
        "Worlds on this server",
        [...ids].map((id) => new Option(id === own?.id ? own.name : id, `worlds/${id}`)),
      ),
      ...group("Built-in scenes", scenes.map(option("scenes", ""))),
      ...group("Crowds", crowds.map(option("crowds", `, ${CROWD_BODIES} bodies`))),
    );
    select("scene").value = viewer.id ? `worlds/${viewer.id}` : "";
    return [...ids];
  }

  /** @param {string} id */
  function show(id) {
    history.replaceState(null, "", `#${new URLSearchParams({ world: id })}`);
    viewer.show(id);
  }

  /** @param {string} choice */
  async function choose(choice) {
    const [[kind, name], old] = [choice.split("/"), own];
    let id = name;
    if (kind !== "worlds") {
      ({ id } = await request("POST", `${choice}/worlds`, kind === "crowds" ? { bodies: CROWD_BODIES } : {}));
      [own, playsAtStart] = [{ id, name }, true];
    }
    show(id);
    if (old && old.id !== id) {
      own = own === old ? null : own;
      await request("DELETE", `worlds/${old.id}`).catch(() => {});
    }
    sessionStorage.setItem("own", JSON.stringify(own));
    await list();
  }

  async function followAddress() {
    const given = new URLSearchParams(location.hash.slice(1));
    const [world, token] = [given.get("world"), given.get("token")];
    if (token) {
      useToken(token);
    }
    playsAtStart = given.has("play");
    const id = world ?? (await list())[0];
    if (!id) {
      return showTrouble(part("signing").hidden ? "This server has no world yet. Choose a scene above." : "");
    }
    show(id);
    await list();
  }

  viewer.on("start", async () => {
    const plays = playsAtStart;
    playsAtStart = false;
    try {
      say("description", (await viewer.link.request("GET", "rules")).description ?? "");
      await (plays && play());
    } catch (problem) {
      notify(problem);
    }
  });
  on("scene", "change", () => select("scene").value && choose(select("scene").value));
  addEventListener("hashchange", () => followAddress().catch(notify));
  await followAddress();
}
