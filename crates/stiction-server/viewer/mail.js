// One frame's messages, played round by round along the edges while the world is paused.

import { BLUE, GREEN, GREY, INK, ORANGE, PURPLE, SKY_BLUE, VERMILION } from "./colours.js";
import { end } from "./edges.js";
import { add, between, length, scale } from "./math.js";
import { figure, input, make, notify, on, part, say, swatch } from "./page.js";

/** @import { History } from "./history.js" */
/** @import { Vector } from "./math.js" */
/** @import { Overlay } from "./overlay.js" */
/** @import { Viewer } from "./viewer.js" */

/**
 * @typedef {object} Letter
 * @property {string} kind
 * @property {number} round
 * @property {string} stage
 * @property {string} from
 * @property {string} to
 * @property {string} [says]
 * @property {Vector | number} [value]
 * @property {string} [unit]
 * @property {string[]} [beaten_by]
 */

/** Milliseconds that a round takes, and the share of that for which its letters travel. */
const [ROUND, TRAVEL] = [1100, 0.7];

/** The search for mail gives up after this many frames. */
const FURTHEST = 600;

const [MOST_LISTED, MOST_LABELLED] = [100, 6];

/** @type {Record<string, { colour: Vector, lane: number }>} */
const KINDS = {
  normal_load: { colour: BLUE, lane: -1 },
  friction: { colour: VERMILION, lane: 1 },
  state_change: { colour: GREEN, lane: 0 },
  link: { colour: SKY_BLUE, lane: 0 },
  magnet: { colour: PURPLE, lane: 0 },
  heat: { colour: ORANGE, lane: 0 },
  signal: { colour: GREY, lane: 0 },
  duplicate: { colour: INK, lane: 0 },
};

/** @param {Letter} letter */
function gist({ kind, says = "", value, unit }) {
  const subject =
    kind === "state_change" || kind === "signal" ? says : kind === "duplicate" ? "duplicate dropped" : kind;
  const topic = kind === "link" || kind === "heat" ? `${kind}: ${says}` : subject;
  const size = Array.isArray(value) ? length(value) : value;
  return topic.replace("_", " ") + (size === undefined ? "" : ` ${figure(size)} ${unit}`);
}

export class Mail {
  #viewer;
  #history;
  /** @type {Letter[][]} */
  #rounds = [];
  #frame = -1;
  #heading = "";
  /** When the round that is on show began. It moves on by itself until the user picks one. */
  #began = 0;
  #movesOn = true;

  /**
   * @param {Viewer} viewer
   * @param {History} history
   */
  constructor(viewer, history) {
    this.#viewer = viewer;
    this.#history = history;
    viewer.on("start", () => (this.#frame = -1));
    on("messages", "change", () => {
      [part("mail").hidden, this.#frame] = [!this.isShown, -1];
      return this.isShown && viewer.connection.send({ type: "pause" });
    });
    on("round", "input", () => {
      this.#movesOn = false;
      this.#showRound(input("round").valueAsNumber);
    });
    on("next-mail", "click", () => this.#alone(() => this.#findMail()));
    setInterval(() => this.#alone(() => this.#refresh()).catch(notify), 100);
  }

  get isShown() {
    return input("messages").checked;
  }

  get isAnimating() {
    return this.isShown && this.#rounds.length > 0;
  }

  /** @type {Promise<void>} */
  #work = Promise.resolve();

  /** @type {(work: () => Promise<void>) => Promise<void>} */
  #alone(work) {
    const done = this.#work.then(work);
    this.#work = done.catch(() => {});
    return done;
  }

  /** The last frame that had any. */
  async #latest() {
    const { frames } = await this.#viewer.connection.request("GET", "messages?frames=1");
    const [{ frame = -1, cut = false, messages = [] } = {}] = frames;
    return { frame, cut, letters: /** @type {Letter[]} */ (messages).filter((letter) => letter.kind in KINDS) };
  }

  async #findMail() {
    const { connection } = this.#viewer;
    [input("messages").checked, part("mail").hidden] = [true, false];
    [this.#rounds, this.#heading, this.#frame] = [[], "Looking for a frame with mail…", -1];
    this.#showRound(0);
    await connection.send({ type: "pause" });
    await this.#history.keep();
    for (let step = 0; step < FURTHEST && this.isShown && !this.#viewer.isPlaying; step++) {
      const [{ frame }, found] = [await connection.send({ type: "step", frames: 1 }), await this.#latest()];
      if (found.frame === frame && found.letters.length > 0) {
        return;
      }
    }
    notify("No body had anything to say. Push one, and try again.");
  }

  async #refresh() {
    const { world, isPlaying, isConnected } = this.#viewer;
    const frame = isPlaying ? Infinity : world.frame;
    if (!this.isShown || !isConnected || this.#frame === frame) {
      return;
    }
    this.#frame = frame;
    await this.#history.keep();
    const { cut, letters, frame: theirs } = isPlaying ? { cut: false, letters: [], frame: -1 } : await this.#latest();
    this.#rounds = theirs === frame ? [...Map.groupBy(letters, (letter) => letter.round).values()] : [];
    const silence = this.#history.hasFrames ? `No messages in frame ${frame}.` : "Run a frame to see its messages.";
    this.#heading = isPlaying
      ? "Pause to see a frame's messages."
      : this.#rounds.length === 0
        ? silence
        : cut
          ? "The first rounds of frame"
          : "Frame";
    [input("round").max, this.#movesOn] = [String(Math.max(this.#rounds.length - 1, 0)), true];
    this.#showRound(0);
  }

  /** @param {number} place */
  #showRound(place) {
    const letters = this.#rounds[place] ?? [];
    [input("round").value, this.#began, this.#viewer.isStale] = [String(place), performance.now(), true];
    const [first] = letters;
    say(
      "round-name",
      first ? `${this.#heading} ${this.#frame}, round ${first.round}: ${first.stage.replace("_", " ")}` : this.#heading,
    );
    const line = (/** @type {Letter} */ letter) => {
      const route = letter.beaten_by ? `, beaten by ${letter.beaten_by.join(" → ")}` : "";
      return make("li", swatch([KINDS[letter.kind].colour]), `${letter.from} → ${letter.to}: ${gist(letter)}${route}`);
    };
    const more = letters.length > MOST_LISTED ? [make("li", `and ${letters.length - MOST_LISTED} more`)] : [];
    part("letters").replaceChildren(...letters.slice(0, MOST_LISTED).map(line), ...more);
  }

  /** @type {(overlay: Overlay, now: number) => void} */
  draw(overlay, now) {
    if (now - this.#began > ROUND) {
      const place = input("round").valueAsNumber;
      if (this.#movesOn) {
        this.#showRound((place + 1) % this.#rounds.length);
      }
      this.#began = now;
    }
    const { world, camera } = this.#viewer;
    const [letters, share] = [
      this.#rounds[input("round").valueAsNumber] ?? [],
      Math.min((now - this.#began) / (TRAVEL * ROUND), 1),
    ];
    const [aside, size] = [scale(camera.axes().right, 8 * camera.pixel()), letters.length > MOST_LISTED ? 6 : 14];
    for (const letter of letters) {
      const [sender, recipient, { colour, lane }] = [
        world.named.get(letter.from),
        world.named.get(letter.to),
        KINDS[letter.kind],
      ];
      // A sender that has left the world is not drawn, so its letter appears at the recipient.
      const [to, from] = recipient ? [end(recipient, sender ?? recipient), end(sender ?? recipient, recipient)] : [];
      if (to && from) {
        // A duplicate was sent in the round before, and is dropped at the door.
        const isDropped = letter.kind === "duplicate";
        const at = add(between(from, to, isDropped ? 0.75 : Math.max(share, 0)), scale(aside, lane));
        overlay.line(from, to, size / 7, INK);
        overlay[isDropped ? "cross" : "dot"](at, size, colour);
        if (letters.length <= MOST_LABELLED) {
          overlay.label(add(at, aside), gist(letter), add(at, scale(aside, lane < 0 ? 2 : 0)));
        }
      }
    }
  }

  legend() {
    const named = (/** @type {string} */ kind) => make("li", swatch([KINDS[kind].colour]), kind.replace("_", " "));
    const isSent = (/** @type {string} */ kind) =>
      this.#rounds.some((round) => round.some((letter) => letter.kind === kind));
    const kinds = ["normal_load", "friction", "state_change", ...["link", "magnet", "heat", "signal"].filter(isSent)];
    return [...kinds.map(named), make("li", "✕ duplicate dropped")];
  }
}
