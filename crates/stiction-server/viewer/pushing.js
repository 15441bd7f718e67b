// The steady force and the hand, whether the pointer or the panel works them.

import { INK, PURPLE } from "./colours.js";
import { toLocal, toWorld } from "./geometry.js";
import { add, length, scale, unit } from "./math.js";
import { figure, notify, part } from "./page.js";

/** @import { Vector } from "./math.js" */
/** @import { Overlay } from "./overlay.js" */
/** @import { Viewer } from "./viewer.js" */
/** @import { Body } from "./world.js" */

export const GRAVITY = 9.81;

/** A held force is given for this many seconds at a time, so that it ends by itself if the page does. */
const LEASE = 4;

/** The hand can lift this many times the weight of a body and all that is linked to it. */
const STRENGTH = 30;

export class Pushing {
  #viewer;
  /** @type {{ body: Body, force: Vector, sent: number | null } | null} */
  force = null;
  /** @type {{ body: Body, point: Vector, target: Vector } | null} */
  hand = null;

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
    viewer.on("frame", () => this.#renew());
    viewer.on("start", () => this.#note(null, null));
    // Their buttons are then for another body.
    viewer.on("select", () => {
      const isLeft = (/** @type {{ body: Body } | null} */ held) =>
        held && held.body.name !== viewer.selected?.name && viewer.world.named.has(held.body.name);
      if (isLeft(this.force)) {
        this.stopPushing();
      }
      if (isLeft(this.hand)) {
        this.letGo();
      }
    });
    viewer.on("leave", () => this.#note(null, null));
    viewer.on("turnover", () => {
      const isHere = (/** @type {{ body: Body } | null} */ held) => viewer.world.bodies.has(held?.body.number ?? -1);
      this.#note(isHere(this.force) ? this.force : null, isHere(this.hand) ? this.hand : null);
    });
  }

  /** @type {(force: Pushing["force"], hand: Pushing["hand"]) => void} */
  #note(force, hand) {
    [this.force, this.hand, this.#viewer.isStale] = [force, hand, true];
    part("force").ariaPressed = String(force !== null);
    part("hold").ariaPressed = String(hand !== null);
  }

  /** @type {(body: Body, impulse: Vector) => Promise<void>} */
  async strike(body, impulse) {
    await this.#viewer.connection.act({ body: body.name, impulse });
    if (!this.#viewer.isPlaying) {
      notify(`An impulse of ${figure(length(impulse))} N·s waits for the next frame.`);
    }
  }

  /**
   * It takes the place of any other force on the body.
   * @type {(body: Body, force: Vector) => void}
   */
  push(body, force) {
    const isNew = this.force?.body !== body;
    if (isNew) {
      this.stopPushing();
    }
    this.#note({ body, force, sent: null }, this.hand);
    if (isNew) {
      this.#renew();
      this.#tellIfPaused("The force acts");
    }
  }

  /** At most once a frame, however fast the pointer moves. */
  #renew() {
    const { force: held } = this;
    if (held && (held.sent === null || this.#viewer.world.time > held.sent + LEASE / 2)) {
      held.sent = this.#viewer.world.time;
      this.#viewer.connection
        .act({ body: held.body.name, clear_forces: true, force: held.force, duration: LEASE })
        .catch(notify);
    }
  }

  stopPushing() {
    if (this.force) {
      this.#viewer.connection.tell({ type: "act", action: { body: this.force.body.name, clear_forces: true } });
      this.#note(null, this.hand);
    }
  }

  /** @type {(body: Body, at: Vector) => void} */
  grab(body, at) {
    const point = toLocal(body, at);
    this.#viewer.connection
      .send({ type: "grab", hand: "page", body: body.name, point, force: STRENGTH * GRAVITY * this.#linkedMass(body) })
      .catch(notify);
    this.#note(this.force, { body, point, target: [...at] });
    this.#tellIfPaused("The hand pulls");
  }

  /** @param {string} what */
  #tellIfPaused(what) {
    if (!this.#viewer.isPlaying) {
      notify(`${what} when the world plays.`);
    }
  }

  /** @param {Body} held */
  #linkedMass(held) {
    const { links, named } = this.#viewer.world;
    const ends = [...links.values()].flatMap(({ bodies: [first, second] }) => [
      [first, second],
      [second, first],
    ]);
    const [partners, found] = [Map.groupBy(ends, ([own]) => own), new Set([held])];
    for (const { name } of found) {
      for (const [, partner] of partners.get(name) ?? []) {
        const other = named.get(partner);
        if (other?.kind === "dynamic") {
          found.add(other);
        }
      }
    }
    return [...found].reduce((sum, body) => sum + body.mass, 0);
  }

  /** @param {Vector} target */
  moveHand(target) {
    if (this.hand) {
      this.#note(this.force, { ...this.hand, target });
      this.#viewer.connection.tell({ type: "move", hand: "page", position: target });
    }
  }

  letGo() {
    if (this.hand) {
      this.#viewer.connection.tell({ type: "release", hand: "page" });
      this.#note(this.force, null);
    }
  }

  /** @type {(overlay: Overlay, showsForce: boolean) => void} */
  draw(overlay, showsForce) {
    if (this.hand) {
      const { body, point, target } = this.hand;
      overlay.line(toWorld(body, point), target, 2, INK);
      overlay.dot(toWorld(body, point), 8, INK);
      overlay.dot(target, 12, PURPLE);
    }
    if (this.force && showsForce) {
      const { body, force } = this.force;
      const tip = add(body.centre, scale(unit(force), body.radius + 50 * this.#viewer.camera.pixel()));
      overlay.arrow(body.centre, tip, PURPLE);
      overlay.label(tip, `${figure(length(force))} N`, body.centre);
    }
  }
}
