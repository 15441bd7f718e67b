// One frame's messages, played round by round along the edges while the world is paused.

import { BLUE, GREEN, GREY, INK, ORANGE, PURPLE, SKY_BLUE, VERMILION } from "./colours.js";
import { end } from "./edges.js";
import { add, between, length, scale, subtract } from "./math.js";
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

/** @typedef {{ frame: number, cut: boolean, letters: Letter[] }} Bag */

/** Milliseconds that a round takes, and the share of that for which its letters travel. */
const [ROUND, TRAVEL] = [1100, 0.7];

/** The search for mail gives up after this many frames. */
const FURTHEST = 600;

/** The most letters of a round that are listed, drawn large and labelled, and the most bodies that are named. */
const [MOST_LISTED, MOST_LARGE, MOST_LABELLED, MOST_NAMED] = [2000, 100, 6, 24];

/** The server keeps the mail of this many frames. */
const KEPT = 120;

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
  /** The world's frame when its mail was last read, and the frame whose mail is on show. */
  #frame = -1;
  #shown = -1;
  #isSearching = false;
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
    viewer.on("start", () => {
      this.#frame = -1;
      this.#setSearching(false);
    });
    on("reset", "click", () => this.#setSearching(false));
    on("messages", "change", () => {
      [part("mail").hidden, this.#frame] = [!this.isShown, -1];
      return this.isShown && viewer.connection.send({ type: "pause" });
    });
    on("round", "input", () => {
      this.#movesOn = false;
      this.#showRound(input("round").valueAsNumber);
    });
    on("next-mail", "click", () => {
      this.#setSearching(!this.#isSearching);
      return this.#isSearching && this.#alone(() => this.#findMail().finally(() => this.#setSearching(false)));
    });
    on("last-mail", "click", () => {
      this.#setSearching(false);
      return this.#alone(() => this.#lookBack());
    });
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

  /** @param {boolean} isSearching */
  #setSearching(isSearching) {
    this.#isSearching = isSearching;
    say("next-mail", isSearching ? "Stop looking" : "Next frame with mail");
  }

  /** @type {(count: number) => Promise<Bag[]>} The frames that had mail, among the last `count` that had any line. */
  async #read(count) {
    const { frames } = await this.#viewer.connection.request("GET", `messages?frames=${count}`);
    /** @type {(page: { frame: number, cut: boolean, messages: Letter[] }) => Bag} */
    const bag = ({ frame, cut, messages }) => ({ frame, cut, letters: messages.filter(({ kind }) => kind in KINDS) });
    return frames.map(bag).filter((/** @type {Bag} */ { letters }) => letters.length > 0);
  }

  async #open() {
    [input("messages").checked, part("mail").hidden] = [true, false];
    const { frame } = await this.#viewer.connection.send({ type: "pause" });
    await this.#history.keep();
    if (this.#frame !== frame) {
      [this.#frame, this.#shown] = [frame, frame];
    }
  }

  async #lookBack() {
    await this.#open();
    const earlier = (await this.#read(KEPT)).findLast(({ frame }) => frame < this.#shown);
    if (earlier) {
      this.#show(earlier, "");
    } else {
      notify("No earlier frame with mail is on record.");
    }
  }

  async #findMail() {
    const { connection } = this.#viewer;
    await this.#open();
    const later = this.#shown < this.#frame && (await this.#read(KEPT)).find(({ frame }) => frame > this.#shown);
    if (later) {
      return this.#show(later, "");
    }
    this.#show(undefined, "Looking for a frame with mail…");
    this.#frame = -1;
    for (let step = 0; step < FURTHEST; step++) {
      if (!this.#isSearching || !this.isShown || this.#viewer.isPlaying) {
        return;
      }
      const [{ frame }, [found]] = [await connection.send({ type: "step", frames: 1 }), await this.#read(1)];
      if (found?.frame === frame) {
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
    [this.#frame, this.#shown] = [frame, frame];
    await this.#history.keep();
    const bag = (isPlaying ? [] : await this.#read(1)).find((bag) => bag.frame === frame);
    const silence = this.#history.hasFrames ? `No messages in frame ${frame}.` : "Run a frame to see its messages.";
    this.#show(bag, isPlaying ? "Pause to see a frame's messages." : silence);
  }

  /** @type {(bag: Bag | undefined, silence: string) => void} */
  #show(bag, silence) {
    this.#rounds = [...Map.groupBy(bag?.letters ?? [], (letter) => letter.round).values()];
    this.#heading = bag ? `${bag.cut ? "The first rounds of frame" : "Frame"} ${bag.frame}` : silence;
    this.#shown = bag?.frame ?? this.#shown;
    [input("round").max, this.#movesOn] = [String(Math.max(this.#rounds.length - 1, 0)), true];
    this.#showRound(0);
  }

  /** @param {number} place */
  #showRound(place) {
    const letters = this.#rounds[place] ?? [];
    [input("round").value, this.#began, this.#viewer.isStale] = [String(place), performance.now(), true];
    const [first] = letters;
    const count = `${letters.length} ${letters.length === 1 ? "message" : "messages"}`;
    const round = first ? `, round ${first.round}: ${first.stage.replace("_", " ")}, ${count}` : "";
    say("round-name", this.#heading + round);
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
    const [aside, size] = [scale(camera.axes().right, 8 * camera.pixel()), letters.length > MOST_LARGE ? 6 : 14];
    this.#name(overlay, letters);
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
        overlay.arrow(from, to, INK, size / 7);
        overlay[isDropped ? "cross" : "dot"](at, size, colour);
        if (letters.length <= MOST_LABELLED) {
          overlay.label(add(at, scale(aside, 1 - lane)), gist(letter), subtract(at, aside));
        }
      }
    }
  }

  /** @type {(overlay: Overlay, letters: Letter[]) => void} */
  #name(overlay, letters) {
    const [{ named }, { camera }] = [this.#viewer.world, this.#viewer];
    const aside = scale(camera.axes().right, 18 * camera.pixel());
    const partners = new Map();
    letters.forEach(({ from, to }) => partners.set(from, to).set(to, from));
    for (const [name, partner] of partners.size <= MOST_NAMED ? partners : []) {
      const body = named.get(name);
      if (body) {
        const place = end(body, named.get(partner) ?? body);
        overlay.label(subtract(place, aside), name, place);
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
