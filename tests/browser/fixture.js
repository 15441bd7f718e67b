// The `stiction` command and a real headless Chromium. STICTION and CHROMIUM may name other binaries.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

import { chromium } from "playwright-core";

export const STICTION = process.env.STICTION ?? join(process.env.CARGO_TARGET_DIR ?? "target", "debug", "stiction");

export const GRAVITY = 9.81;

export function launch() {
  const executablePath =
    process.env.CHROMIUM ??
    execFileSync("sh", ["-c", "command -v chromium || command -v chromium-browser || command -v google-chrome"], {
      encoding: "utf8",
    }).trim();
  // WebGL in software, for machines with no graphics card.
  return chromium.launch({ executablePath, args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"] });
}

/** Runs the command until it prints its address. */
export async function start(context, ...words) {
  const child = spawn(STICTION, words, { stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const stop = () => child.kill() && exited;
  context.after(stop);
  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), exited]);
  return { address: new URL(/http\S+/.exec(line)[0]), stop };
}

export function folder(context) {
  const path = mkdtempSync(join(tmpdir(), "stiction-"));
  context.after(() => rmSync(path, { recursive: true, force: true, maxRetries: 3 }));
  return path;
}

/** Waits for `read` to give something, and gives that. */
export async function until(what, read) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(40)) {
    const value = await read();
    if (value) {
      return value;
    }
  }
  assert.fail(`gave up waiting until ${what}`);
}

/** Opens an address, and notes the page's errors and all that it fetches from elsewhere. */
export async function open(context, browser, address, viewport = { width: 900, height: 560 }) {
  const page = await browser.newPage({ viewport });
  context.after(() => page.close());
  const faults = [];
  page.on(
    "console",
    (message) => message.type() === "error" && faults.push(`${message.text()} ${message.location().url}`),
  );
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("request", (request) => new URL(request.url()).host !== address.host && faults.push(request.url()));
  await page.goto(address.href);
  const call = async (method, route, body) => {
    const id = new URLSearchParams(new URL(page.url()).hash.slice(1)).get("world");
    return (await fetch(new URL(`/worlds/${id}${route}`, address), { method, body: JSON.stringify(body) })).json();
  };
  const frame = () => call("GET", "");
  return {
    page,
    faults,
    call,
    frame,
    says: (id, pattern) => until(`#${id} says ${pattern}`, async () => pattern.exec(await page.textContent(`#${id}`))),
    body: (name, what, test) => until(`${name} ${what}`, async () => [(await frame()).bodies[name]].find(test)),
    /** Runs this many more frames, however slow the machine is. */
    async pass(frames) {
      const first = (await frame()).frame;
      return until(`${frames} frames pass`, async () => [await frame()].find((now) => now.frame >= first + frames));
    },
    async centre() {
      const { x, y, width, height } = await page.locator("canvas").boundingBox();
      return [x + width / 2, y + height / 2];
    },
  };
}

/** `stiction view` on a built-in scene's name or on a scene, paused unless `words` say otherwise. */
export async function view(context, browser, scene, { viewport, words = ["--paused"] } = {}) {
  let source = scene;
  if (typeof scene !== "string") {
    source = join(folder(context), "scene.json");
    writeFileSync(source, JSON.stringify(scene));
  }
  const { address } = await start(context, "view", source, "--no-open", ...words);
  const shown = await open(context, browser, address, viewport);
  await shown.says("clock", /frame \d/);
  return shown;
}

/** A box of 2 kg on the ground, with friction of 0.5 and 0.3. */
export const boxOnGround = (name = "box") => ({
  materials: { wood: { static_friction: 0.5, kinetic_friction: 0.3 } },
  bodies: [
    { name: "ground", shape: "plane", material: "wood" },
    { name, shape: { box: [0.6, 0.2, 0.6] }, material: "wood", mass: 2, position: [0, 0.1, 0] },
  ],
});

export function assertNear(actual, expected, tolerance) {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not ${expected} ± ${tolerance}`);
}

/** Counts the page's draw calls in each picture, and the milliseconds of all its script since the last. */
export function countPictures() {
  window.pictures = [];
  let [calls, script] = [0, 0];
  for (const name of ["drawArrays", "drawElements", "drawArraysInstanced", "drawElementsInstanced"]) {
    const draw = WebGL2RenderingContext.prototype[name];
    WebGL2RenderingContext.prototype[name] = function (...given) {
      calls++;
      return draw.apply(this, given);
    };
  }
  const timed =
    (work) =>
    (...given) => {
      const began = performance.now();
      work(...given);
      script += performance.now() - began;
      if (calls > 0) {
        window.pictures.push({ calls, script });
        [calls, script] = [0, 0];
      }
    };
  const { requestAnimationFrame, setInterval } = window;
  window.requestAnimationFrame = (work) => requestAnimationFrame(timed(work));
  window.setInterval = (work, delay) => setInterval(timed(work), delay);
  const { set } = Object.getOwnPropertyDescriptor(WebSocket.prototype, "onmessage");
  Object.defineProperty(WebSocket.prototype, "onmessage", {
    set(work) {
      set.call(this, work && timed(work));
    },
  });
}

/** Boxes and balls that drift and turn in space, so that each moves in every frame. */
export const swarm = (count) => ({
  world: { gravity: [0, 0, 0] },
  bodies: Array.from({ length: count }, (_, place) => ({
    shape: place % 2 ? { sphere: 0.4 } : { box: [0.6, 0.6, 0.6] },
    position: [place % 20, Math.floor(place / 400), Math.floor(place / 20) % 20].map((step) => 2 * step),
    velocity: [0.2, 0, 0],
    angular_velocity: [0, 1, 0],
  })),
});
