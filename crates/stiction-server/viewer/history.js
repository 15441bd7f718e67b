// The world's history on the server, which `why` and the messages need. It slows a large world, so it is on only while wanted.

/** @import { Viewer } from "./viewer.js" */

/** A world of no more bodies has it on from the start, so that a chain of causes reaches back to there. */
export const FEW_BODIES = 200;

/** The server turns it off when no one has asked for a while. */
const RENEWAL = 10_000;

export class History {
  #viewer;
  /** The frame after which it is known to hold all, or null while it is off. */
  #since = /** @type {number | null} */ (null);
  #renewed = 0;
  #starts = 0;

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
    viewer.on("start", () => {
      [this.#since, this.#starts] = [null, this.#starts + 1];
    });
    setInterval(() => this.keepIfCheap(), RENEWAL);
  }

  /** Whether it has a frame to tell of. */
  get hasFrames() {
    return this.#since !== null && this.#viewer.world.frame > this.#since;
  }

  async keep() {
    const [{ connection }, starts, idle] = [this.#viewer, this.#starts, performance.now() - this.#renewed];
    if (this.#since === null || idle > RENEWAL / 2) {
      const { history: wasOn } = await connection.request("GET", "statistics");
      await connection.request("PUT", "history");
      const { frame } = await connection.request("GET", "status");
      if (starts === this.#starts) {
        [this.#since, this.#renewed] = [wasOn ? (this.#since ?? frame) : frame, performance.now()];
      }
    }
  }

  /** No one has asked for it, so a refusal is not worth a word. */
  async keepIfCheap() {
    if (this.#viewer.isConnected && !document.hidden && this.#viewer.world.bulk <= FEW_BODIES) {
      await this.keep().catch(() => {});
    }
  }
}
