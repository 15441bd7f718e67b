// What a frame costs: the engine's time and messages, and this page's own time and draw calls.

import { figure, say } from "./page.js";

/** @import { Viewer } from "./viewer.js" */

const INTERVAL = 500;

export class Counts {
  #viewer;
  /** @type {any} The world's statistics when it was last asked. */
  #before = null;
  #engine = "";
  #page = "";
  #pictures = 0;
  #script = 0;
  #calls = 0;

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
    viewer.on("start", () => ([this.#before, this.#engine] = [null, ""]));
    this.#poll();
  }

  /** @type {(milliseconds: number, calls: number) => void} */
  notePicture(milliseconds, calls) {
    [this.#pictures, this.#script, this.#calls] = [this.#pictures + 1, this.#script + milliseconds, calls];
  }

  async #poll() {
    const { world, isConnected, id } = this.#viewer;
    if (isConnected && !document.hidden && world.frame !== this.#before?.frames) {
      // The connection tells of a lost connection.
      const now = await this.#viewer.connection.request("GET", "statistics").catch(() => null);
      const frames = now && this.#before && id === this.#viewer.id ? now.frames - this.#before.frames : 0;
      const each = (/** @type {(statistics: any) => number} */ read) =>
        figure(Math.round((1000 * (read(now) - read(this.#before))) / frames) / 1000);
      if (frames > 0) {
        const kinds = ["link", "magnet", "heat"].filter((kind) => now.messages[kind] > this.#before.messages[kind]);
        const among = kinds.map((kind) => `${each((counts) => counts.messages[kind])} ${kind}`).join(", ");
        const mail = `${each((counts) => counts.messages.total)} messages${among && ` (${among})`}, ${each((counts) => counts.duplicates_dropped)} duplicates`;
        this.#engine = `a frame: ${each((counts) => counts.frame_ms.total)} ms, ${mail}`;
      }
      this.#before = now;
    }
    if (this.#pictures > 0) {
      this.#page = `a picture: ${(this.#script / this.#pictures).toFixed(1)} ms of script, ${this.#calls} draw calls`;
      [this.#pictures, this.#script] = [0, 0];
    }
    const moving = [...world.bodies.values()].filter((body) => !body.isResting).length;
    const links = world.links.size > 0 && `${world.links.size} ${world.links.size > 1 ? "links" : "link"}`;
    const parts = [`${world.bodies.size} bodies, ${moving} moving`, links, this.#engine, this.#page];
    say("counts", world.bodies.size > 0 ? parts.filter(Boolean).join(" · ") : "");
    setTimeout(() => this.#poll(), INTERVAL);
  }
}
