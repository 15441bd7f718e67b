// What the page's parts share: the world on show, the camera and the selection.

import { Camera } from "./camera.js";
import { Connection } from "./connection.js";
import { Sounds } from "./sounds.js";
import { World } from "./world.js";

/** @import { Body } from "./world.js" */

/**
 * `leave` is the end of the world on show. `start` is a whole new picture: another world, a reset or a new connection.
 * `turnover` is bodies coming or going, and `rules` a change of materials, pairs or wind.
 * A world is `deleted` while it is on show, or found to be `forgotten` on connecting.
 * @typedef {"leave" | "start" | "turnover" | "frame" | "status" | "rules" | "select" | "deleted" | "forgotten"} Happening
 */

export class Viewer {
  world = new World();
  camera = new Camera();
  sounds = new Sounds();
  /** @type {Connection | null} */
  #connection = null;
  /** @type {Body | null} */
  selected = null;
  /** @type {() => Map<string, import("./looks.js").Figure[]>} The meshes that are drawn in place of shapes. */
  shownLooks = () => new Map();
  isPlaying = false;
  /** @type {number | string} */
  speed = 1;
  /** The picture is out of date. */
  isStale = true;
  /** Milliseconds spent on messages since the last picture. */
  reading = 0;
  #ruleChanges = 0;
  #happenings = new EventTarget();

  get connection() {
    if (!this.#connection) {
      throw new Error("Choose a scene first.");
    }
    return this.#connection;
  }

  get id() {
    return this.#connection?.id;
  }

  get isGone() {
    return this.#connection?.isClosed ?? true;
  }

  get isConnected() {
    return this.#connection?.isOpen ?? false;
  }

  /** @type {(happening: Happening, work: () => unknown) => void} */
  on(happening, work) {
    this.#happenings.addEventListener(happening, work);
  }

  /** @param {Happening} happening */
  #tell(happening) {
    this.isStale = true;
    this.#happenings.dispatchEvent(new Event(happening));
  }

  /** @param {string} id */
  show(id) {
    this.select(null);
    this.#connection?.close();
    this.camera.recover();
    this.world.clear();
    this.#tell("leave");
    this.#connection = new Connection(
      id,
      (message) => this.#receive(message),
      (how) => this.#tell(how),
    );
  }

  /** @param {Body | null} body */
  select(body) {
    if (body !== this.selected) {
      this.selected = body;
      this.#tell("select");
    }
  }

  /** @param {any} message */
  #receive(message) {
    const now = performance.now();
    if (message instanceof ArrayBuffer) {
      const { isFull, hasTurnover } = this.world.read(message, now);
      if (isFull || hasTurnover) {
        this.select(this.world.named.get(this.selected?.name ?? "") ?? null);
        this.#tell("turnover");
      }
      if (isFull) {
        this.#tell("start");
      }
      this.#tell("frame");
    } else if (message.type === "details") {
      this.world.details = message;
      this.sounds.hear(message.events, now);
    } else if (message.type === "status") {
      [this.isPlaying, this.speed] = [message.state === "playing", message.speed];
      this.#tell("status");
      if (message.rule_changes !== this.#ruleChanges) {
        this.#ruleChanges = message.rule_changes;
        this.#tell("rules");
      }
    }
    this.reading += performance.now() - now;
  }
}
