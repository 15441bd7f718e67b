// Which world is on show: one of the server's, or a new one from a built-in scene or crowd. The address keeps the choice.

import { FEW_BODIES } from "./history.js";
import { showTrouble } from "./connection.js";
import { make, notify, on, part, say, select } from "./page.js";
import { request, useToken } from "./server.js";

/** @import { Viewer } from "./viewer.js" */

const CROWD_BODIES = 1000;

/** Milliseconds that a choice must stand, so that arrow keys can pass over scenes without making them. */
const SETTLING = 400;

/** @type {(label: string, options: HTMLOptionElement[]) => HTMLElement[]} */
const group = (label, options) => (options.length > 0 ? [Object.assign(make("optgroup", ...options), { label })] : []);

/** @type {(viewer: Viewer, play: () => Promise<void>) => Promise<void>} */
export async function picker(viewer, play) {
  let playsAtStart = false;
  /** The world that this page set going, and when its scene ends. */
  let [started, ending] = [sessionStorage.getItem("started"), Infinity];
  const start = () => sessionStorage.setItem("started", (started = viewer.id ?? ""));
  /** The world that this page made, which it deletes on leaving it for another. */
  let own = JSON.parse(sessionStorage.getItem("own") ?? "null");

  async function list() {
    // An application may let its users see a world and not list the others.
    const [{ scenes = [], crowds = [] }, { worlds = [] }] = await Promise.all(
      ["scenes", "worlds"].map((route) => request("GET", route).catch(() => ({}))),
    );
    /** @type {Set<string>} */
    const ids = new Set(worlds.slice(0, 200).map((/** @type {any} */ world) => world.id));
    if (viewer.id && !viewer.isGone && worlds.length === 0) {
      ids.add(viewer.id);
    }
    ids.delete(own?.id);
    /** @type {(kind: string, suffix: string) => (scene: { name: string, description: string }) => HTMLOptionElement} */
    const option = (kind, suffix) => (scene) =>
      Object.assign(new Option(scene.name + suffix, `${kind}/${scene.name}`), { title: scene.description });
    select("scene").replaceChildren(
      new Option("Choose a scene", ""),
      ...group(
        "Worlds on this server",
        [...ids].map((id) => new Option(id, `worlds/${id}`)),
      ),
      ...group("Built-in scenes", scenes.map(option("scenes", ""))),
      ...group("Crowds", crowds.map(option("crowds", `, ${CROWD_BODIES} bodies`))),
    );
    showChoice();
    return [...ids];
  }

  /** The list names what is on show, or nothing. */
  function showChoice() {
    const list = select("scene");
    list.value = viewer.isGone ? "" : own && own.id === viewer.id ? own.choice : `worlds/${viewer.id}`;
    list.selectedIndex = Math.max(list.selectedIndex, 0);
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
      [own, playsAtStart] = [{ id, choice }, true];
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

  viewer.on("leave", () => say("description", ""));
  viewer.on("start", async () => {
    const plays = playsAtStart;
    [playsAtStart, ending] = [false, Infinity];
    if (plays) {
      start();
    }
    try {
      const { description = "", seconds = Infinity } = await viewer.connection.request("GET", "rules");
      say("description", description);
      if (viewer.world.time < seconds && viewer.world.bodies.size <= FEW_BODIES) {
        [ending, viewer.connection.hasActed] = [seconds, false];
      }
      await (plays && play());
    } catch (problem) {
      notify(problem);
    }
  });
  // A scene that is left to itself may push a box for ever, or off the edge of the world.
  viewer.on("frame", () => {
    if (viewer.world.time >= ending) {
      ending = Infinity;
      if (
        viewer.isPlaying &&
        started === viewer.id &&
        !viewer.connection.hasActed &&
        [...viewer.world.bodies.values()].some((body) => !body.isResting)
      ) {
        viewer.connection.tell({ type: "pause" });
        notify("The scene ends here. Play goes on, and Reset starts it again.");
      }
    }
  });
  on("play", "click", start);

  /** @param {string} choice */
  const attempt = (choice) =>
    choose(choice).catch((problem) => {
      showChoice();
      notify(`${choice.split("/")[1]} could not be opened: ${problem.message}`);
    });
  // A server with no state directory forgets its worlds when it restarts.
  viewer.on("forgotten", async () => {
    if (own && own.id === viewer.id) {
      notify("The server no longer has that world, so its scene starts again.");
      return attempt(own.choice);
    }
    await list();
  });
  viewer.on("deleted", list);
  let timer = 0;
  on("scene", "change", () => {
    clearTimeout(timer);
    timer = setTimeout(() => select("scene").value && attempt(select("scene").value), SETTLING);
  });
  addEventListener("hashchange", () => followAddress().catch(notify));
  await followAddress();
}
