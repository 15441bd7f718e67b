// The connection to one world. It says when that is lost, and tries again until the world is back or known to be gone.

import { part, say } from "./page.js";
import { openSocket, Refusal, request } from "./server.js";

/** Milliseconds between tries, at first and at most. */
const [SOONEST, LATEST] = [250, 3000];

/** A server that answers nothing for this long counts as lost, though the socket is still open. */
const PATIENCE = 8000;

/** @param {string} trouble */
export function showTrouble(trouble) {
  say("connection", trouble);
  part("connection").hidden = !trouble;
}

export class Connection {
  /** @type {WebSocket | null} */
  #socket = null;
  /** @type {Map<number, PromiseWithResolvers<any>>} */
  #waiting = new Map();
  #commands = 0;
  #delay = SOONEST;
  #heard = 0;
  #isClosed = false;
  /** Whether this page has done anything to a body. */
  hasActed = false;
  #watch = setInterval(() => this.#checkPulse(), PATIENCE / 4);
  #receive;
  #lose;

  /**
   * @param {string} id
   * @param {(message: any) => void} receive Takes each message but replies: a parsed one, or a frame's bytes.
   * @param {(how: "deleted" | "forgotten") => void} lose Hears that the world is no more.
   */
  constructor(id, receive, lose) {
    this.id = id;
    this.#receive = receive;
    this.#lose = lose;
    this.#connect();
  }

  get isClosed() {
    return this.#isClosed;
  }

  get isOpen() {
    return this.#socket?.readyState === WebSocket.OPEN;
  }

  /** @type {(method: string, route: string, body?: unknown) => Promise<any>} */
  request(method, route, body) {
    return request(method, `worlds/${encodeURIComponent(this.id)}/${route}`, body);
  }

  /** @type {(command: object) => Promise<any>} */
  send(command) {
    if (!this.isOpen) {
      return Promise.reject(new Error("The world is not connected."));
    }
    this.hasActed ||= "action" in command || "hand" in command;
    const reply = Promise.withResolvers();
    this.#waiting.set(++this.#commands, reply);
    this.tell({ ...command, id: this.#commands });
    return reply.promise;
  }

  /**
   * For a command that needs no reply.
   * @param {object} command
   */
  tell(command) {
    if (this.isOpen) {
      this.#socket?.send(JSON.stringify(command));
    }
  }

  /** @param {object} action In a scene's form. */
  act(action) {
    return this.send({ type: "act", action });
  }

  close() {
    this.#isClosed = true;
    clearInterval(this.#watch);
    this.#drop();
  }

  async #connect() {
    try {
      // A socket that is refused does not say why.
      await this.request("GET", "status");
    } catch (error) {
      if (error instanceof Refusal && error.status === 404) {
        return this.#end("The server does not have this world. Choose a scene above.", "forgotten");
      }
      const isFinal = error instanceof Refusal && error.status < 500;
      return isFinal ? this.#end(error.message) : this.#retry();
    }
    if (!this.#isClosed) {
      const query = { format: "binary", latest: "true", events: "false", sounds: "true", window: "4" };
      const socket = (this.#socket = openSocket(`worlds/${encodeURIComponent(this.id)}/socket`, query));
      this.#heard = performance.now();
      socket.onmessage = ({ data }) => this.#read(typeof data === "string" ? JSON.parse(data) : data);
      socket.onclose = () => this.#retry();
    }
  }

  /** @param {any} message */
  #read(message) {
    [this.#delay, this.#heard] = [SOONEST, performance.now()];
    const reply = this.#waiting.get(message.id);
    if (message.type === "done" || message.type === "error") {
      this.#waiting.delete(message.id);
      return message.type === "done"
        ? reply?.resolve(message)
        : reply?.reject(new Refusal(message.error, message.status));
    }
    if (message.type === "status") {
      showTrouble(message.state === "failed" ? `This world has failed: ${message.error}` : "");
    }
    this.#receive(message);
    if (message instanceof ArrayBuffer) {
      this.tell({ type: "ack" });
    } else if (message.state === "deleted") {
      this.#end("This world was deleted. Choose a scene above.", "deleted");
    }
  }

  /** A paused world is silent, so it is asked for a word. */
  #checkPulse() {
    const silence = this.#socket ? performance.now() - this.#heard : 0;
    if (document.hidden) {
      this.#heard = performance.now();
    } else if (silence > PATIENCE) {
      this.#retry();
    } else if (silence > PATIENCE / 4) {
      this.tell({ type: "view" });
    }
  }

  #drop() {
    if (this.#socket) {
      Object.assign(this.#socket, { onmessage: null, onclose: null }).close();
    }
    this.#socket = null;
    this.#waiting.forEach((reply) => reply.reject(new Error("The connection ended before the world answered.")));
    this.#waiting.clear();
  }

  #retry() {
    this.#drop();
    if (!this.#isClosed) {
      showTrouble("The connection is lost. Trying again…");
      setTimeout(() => this.#isClosed || this.#connect(), this.#delay);
      this.#delay = Math.min(2 * this.#delay, LATEST);
    }
  }

  /** @type {(reason: string, how?: "deleted" | "forgotten") => void} */
  #end(reason, how) {
    if (!this.#isClosed) {
      this.close();
      showTrouble(reason);
      if (how) {
        this.#lose(how);
      }
    }
  }
}
