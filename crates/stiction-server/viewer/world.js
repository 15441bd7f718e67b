// The bodies as the stream has told of them, eased from frame to frame. `docs/server.md` gives the stream's layout.

import { add, clamp, rotate } from "./math.js";
import { measure } from "./shapes.js";

/** @import { Quaternion, Vector } from "./math.js" */

/**
 * @typedef {object} Description
 * @property {number} number
 * @property {string} name
 * @property {"dynamic" | "fixed" | "kinematic"} kind
 * @property {any} shape In a scene's form.
 * @property {string} material
 * @property {number | null} mass
 * @property {boolean} sensor
 * @property {boolean} [character]
 * @property {string} [look]
 * @property {boolean} [intangible]
 * @property {Vector} [surface_velocity]
 * @property {number[][][]} [surfaces]
 * @property {Vector} [centre]
 * @property {{ pull: number, range: number, pole?: string }} [magnet]
 */

/**
 * @typedef {object} Link
 * @property {string} name
 * @property {string} kind
 * @property {string[]} bodies One alone is tied to the world.
 * @property {Vector[]} [anchors]
 * @property {Quaternion[]} [frames] The link's axes in each body's. Its axis is their x.
 * @property {number} [rest_length]
 * @property {{ speed: number, strength: number }} [motor]
 * @property {{ target?: number, stiffness?: number }} [servo]
 * @property {number[]} [limits]
 * @property {number[]} [twist_limits]
 * @property {Record<string, string | Pick<Link, "motor" | "servo" | "limits">>} [freedoms]
 */

/** @typedef {{ bodies: string[], force: Vector }} Pull */

const [HEAD_BYTES, BODY_WORDS, CONTACT_WORDS] = [40, 10, 5];

export class Body {
  /** @type {Vector} As it is drawn. */
  position = [0.5, 0.5, 0.5];
  /** @type {Quaternion} */
  rotation = [0.5, 0.5, 0.5, 0.5];
  /** The pose that it is eased from, then the one that it is eased to. A plain array lies beside its body in memory. */
  path = Array.from({ length: 14 }, () => 0.5);
  /** When it set out, or null until it has a pose. */
  since = /** @type {number | null} */ (null);
  isResting = false;
  isFrozen = false;
  heat = 0;
  /** In °C, or NaN in a world without heat. */
  temperature = NaN;
  /** @type {Map<number, { state: number, load: number }>} Those in which it is the upper body, by the other's number. */
  contacts = new Map();

  /** @param {Description} description */
  constructor({
    number,
    name,
    kind,
    shape,
    material,
    mass,
    sensor,
    character = false,
    surface_velocity: belt,
    surfaces = [],
    centre,
    magnet,
    look,
    intangible = false,
  }) {
    const { solid, size, radius, middle, surface, parts } = measure(shape, surfaces, centre);
    this.number = number;
    this.name = name;
    this.kind = kind;
    this.solid = solid;
    this.size = size;
    this.radius = radius;
    this.middle = middle;
    /** The middle as it is drawn. For most shapes it is the very same array as the position. */
    this.centre = middle.some(Boolean) ? middle : this.position;
    this.surface = surface;
    this.parts = parts;
    this.magnet = magnet;
    this.look = look;
    /** A model's link with no collider has a shape only because every body must. */
    this.isShapeless = intangible && look !== undefined;
    this.material = material;
    this.mass = mass ?? 0;
    this.isSensor = sensor;
    this.isCharacter = character;
    this.belt = belt;
  }

  /** @param {number} share */
  ease(share) {
    const { path, position, rotation } = this;
    for (let part = 0; part < 3; part++) {
      position[part] = path[part] + share * (path[7 + part] - path[part]);
    }
    let square = 0;
    for (let part = 0; part < 4; part++) {
      rotation[part] = path[3 + part] + share * (path[10 + part] - path[3 + part]);
      square += rotation[part] * rotation[part];
    }
    const shrink = 1 / Math.sqrt(square);
    for (let part = 0; part < 4; part++) {
      rotation[part] *= shrink;
    }
    if (this.centre !== position) {
      this.centre = add(position, rotate(rotation, this.middle));
    }
  }

  /** @type {(floats: Float32Array, at: number, now: number) => void} */
  aim(floats, at, now) {
    const { path, position, rotation } = this;
    let agreement = 0;
    for (let part = 0; part < 4; part++) {
      agreement += rotation[part] * floats[at + 3 + part];
    }
    for (let part = 0; part < 7; part++) {
      // A quaternion and its negative are one rotation, and the nearer is the short way round.
      const drawn = part < 3 ? position[part] : agreement < 0 ? -rotation[part - 3] : rotation[part - 3];
      path[7 + part] = floats[at + part];
      path[part] = this.since === null ? floats[at + part] : drawn;
    }
    if (this.since === null) {
      this.ease(1);
    }
    this.since = now;
  }
}

export class World {
  /** @type {Map<number, Body>} */
  bodies = new Map();
  /** @type {Map<string, Body>} */
  named = new Map();
  /** @type {Map<string, Link>} */
  links = new Map();
  /** It grows whenever a link comes, goes or changes. */
  linkChanges = 0;
  /** @type {Pull[]} */
  pulls = [];
  /** @type {Set<Body>} */
  magnets = new Set();
  hasTemperatures = false;
  frame = 0;
  time = 0;
  /** @type {{ appeared?: Description[], linked?: Link[], unlinked?: string[], pulls?: Pull[] }} What the next frame brings. */
  details = {};
  /** @type {Set<Body>} */
  #easing = new Set();
  /** Milliseconds between frames as they come, and when the last came. */
  #interval = 17;
  #arrived = 0;

  /**
   * Takes in a frame. Says whether it is a whole one, and whether bodies came or went.
   * @type {(bytes: ArrayBuffer, now: number) => { isFull: boolean, hasTurnover: boolean }}
   */
  read(bytes, now) {
    const [head, words, floats] = [
      new DataView(bytes),
      new Uint32Array(bytes, HEAD_BYTES),
      new Float32Array(bytes, HEAD_BYTES),
    ];
    const [changed, gone, contacts, parted] = new Uint32Array(bytes, 24, 4);
    const [flags, { appeared = [], linked = [], unlinked = [], pulls }] = [head.getUint16(2, true), this.details];
    const [isFull, hasTurnover] = [(flags & 1) !== 0, gone + appeared.length > 0];
    this.details = {};
    [this.frame, this.time] = [Number(head.getBigUint64(8, true)), head.getFloat64(16, true)];
    // The wait over a pause says nothing of the pace.
    this.#interval +=
      0.3 * (clamp(now - this.#arrived, 8, 3 * this.#interval) - this.#interval) * Number(now - this.#arrived < 1200);
    this.#arrived = now;
    if (isFull) {
      this.clear();
    }
    const [goneAt, contactsAt] = [BODY_WORDS * changed, BODY_WORDS * changed + gone];
    words.subarray(goneAt, contactsAt).forEach((number) => this.#forget(number));
    appeared.forEach((description) => this.#describe(description));
    unlinked.forEach((name) => this.links.delete(name));
    linked.forEach((link) => this.links.set(link.name, link));
    this.linkChanges += Number(isFull) + linked.length + unlinked.length;
    this.pulls = pulls ?? this.pulls;
    const partedAt = contactsAt + CONTACT_WORDS * contacts;
    const temperatures = flags & 2 ? floats.subarray(partedAt + 2 * parted) : null;
    this.hasTemperatures ||= temperatures !== null;
    for (let at = 0; at < goneAt; at += BODY_WORDS) {
      const body = this.bodies.get(words[at]);
      if (body) {
        body.isResting = (words[at + 1] & 1) !== 0;
        body.isFrozen = (words[at + 1] & 2) !== 0;
        body.heat = floats[at + 9];
        body.temperature = temperatures ? temperatures[at / BODY_WORDS] : NaN;
        body.aim(floats, at + 2, now);
        this.#easing.add(body);
      }
    }
    for (let at = partedAt; at < partedAt + 2 * parted; at += 2) {
      this.bodies.get(words[at])?.contacts.delete(words[at + 1]);
    }
    for (let at = contactsAt; at < partedAt; at += CONTACT_WORDS) {
      this.bodies.get(words[at])?.contacts.set(words[at + 1], { state: words[at + 2], load: floats[at + 3] });
    }
    return { isFull, hasTurnover };
  }

  clear() {
    [this.bodies, this.named, this.links, this.magnets, this.#easing].forEach((all) => all.clear());
    [this.pulls, this.hasTemperatures] = [[], false];
  }

  /** @param {number} number */
  #forget(number) {
    const body = this.bodies.get(number);
    if (body) {
      this.named.delete(body.name);
      this.magnets.delete(body);
      this.bodies.delete(number);
    }
  }

  /** @param {Description} description */
  #describe(description) {
    const body = this.bodies.get(description.number) ?? new Body(description);
    body.material = description.material;
    this.bodies.set(body.number, body);
    this.named.set(body.name, body);
    if (body.magnet) {
      this.magnets.add(body);
    }
  }

  /**
   * Moves the bodies to where they are to be drawn, and says whether any moved.
   * @param {number} now
   */
  ease(now) {
    // A little longer than a frame, so that one that comes late finds them still moving.
    const [hasMoved, span] = [this.#easing.size > 0, 1.25 * this.#interval];
    for (const body of this.#easing) {
      const share = clamp((now - (body.since ?? 0)) / span, 0, 1);
      body.ease(share);
      if (share === 1) {
        this.#easing.delete(body);
      }
    }
    return hasMoved;
  }

  /** Its bodies and links, which is what a history costs by. */
  get bulk() {
    return this.bodies.size + this.links.size;
  }

  hottest() {
    let most = 0;
    this.bodies.forEach((body) => (most = Math.max(most, body.heat)));
    return most;
  }

  /** The least and the most, at least a kelvin apart so that rounding shows as no colour. */
  temperatures() {
    let [coldest, hottest] = [Infinity, -Infinity];
    for (const { temperature } of this.bodies.values()) {
      [coldest, hottest] = [
        temperature < coldest ? temperature : coldest,
        temperature > hottest ? temperature : hottest,
      ];
    }
    return [coldest, Math.max(hottest, coldest + 1)];
  }

  loads() {
    let [count, heaviest] = [0, 0];
    for (const body of this.bodies.values()) {
      count += body.contacts.size;
      body.contacts.forEach((contact) => (heaviest = Math.max(heaviest, contact.load)));
    }
    return { count, heaviest };
  }
}
