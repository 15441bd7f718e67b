// What a user does to a world, and what mechanics says must follow.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { assertNear, boxOnGround, GRAVITY, launch, until, view } from "./fixture.js";

const browser = await launch();
after(() => browser.close());

const speed = (body) => Math.hypot(...body.velocity);

test("a drag gives the impulse that it shows, and the box slides v² / 2μg and stops", async (context) => {
  const { page, says, body, centre, faults } = await view(context, browser, boxOnGround(), { words: [] });
  const [x, y] = await centre();
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x + 140, y, { steps: 3 });
  await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))));
  const impulse = Number((await says("labels", /([\d.]+) N·s/))[1]);
  await page.mouse.up();
  const { position } = await body("box", "stops", (box) => box.resting && box.position[0] > 0.01);
  assertNear(Math.hypot(position[0], position[2]), (impulse / 2) ** 2 / (2 * 0.3 * GRAVITY), 0.002);
  assert.deepEqual(faults, []);
});

test("a ramp that is tilted holds at half a degree under atan μ, and lets go at half a degree over", async (context) => {
  const { page, body, pass, faults } = await view(context, browser, boxOnGround(), { words: [] });
  const limit = (Math.atan(0.5) * 180) / Math.PI;
  await page.selectOption("#body", { label: "ground" });
  const tilt = async (degrees) => {
    await page.fill("#tilt", degrees.toFixed(1));
    await page.press("#tilt", "Enter");
    await body(
      "ground",
      "is tilted",
      ({ rotation }) => Math.abs((Math.asin(rotation[2]) * 360) / Math.PI - degrees.toFixed(1)) < 1e-3,
    );
    return (await pass(30)).bodies.box;
  };
  const held = await tilt(limit - 0.5);
  assertNear(Math.hypot(...held.position), 0.1, 1e-3);
  assert.ok(held.resting);
  assert.ok(speed(await tilt(limit + 0.5)) > 0.5);
  assert.deepEqual(faults, []);
});

test("by keyboard, a held force is explained, and moves the box once the friction is lowered", async (context) => {
  const { page, says, body, faults } = await view(context, browser, boxOnGround());
  for (const key of [" ", "[", "h"]) {
    await page.keyboard.press(key);
  }
  await says("summary", /pushed with 8.00 N, and static friction holds up to 9.81 N/);
  await says("chart", /friction 8.00 N.*limit 9.81 N/);
  await says("labels", /gravity 19.6 N/);
  await page.getByLabel("Static of wood").fill("0.35");
  await page.keyboard.press("Enter");
  // (8 - 0.3 m g) / m
  await says("summary", /speeds up at 1.06 m\/s²/);
  await page.click("#force");
  await body("box", "stops", (box) => box.resting);
  assert.deepEqual(faults, []);
});

test("a body is lifted and let go, another is dropped in, and it is removed", async (context) => {
  const { page, body, frame, centre, faults } = await view(context, browser, boxOnGround(), { words: [] });
  const [x, y] = await centre();
  await page.getByLabel("Grab", { exact: true }).check();
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x, y - 150, { steps: 5 });
  await body("box", "is lifted", (box) => box.position[1] > 0.3);
  await page.mouse.up();
  await body("box", "lands", (box) => box.resting && box.position[1] < 0.31);
  await page.getByLabel("Drop", { exact: true }).check();
  await page.mouse.click(x + 200, y + 100);
  await body("body-3", "lands", (dropped) => dropped?.resting);
  await page.keyboard.press("Delete");
  await until("the box is gone", async () => !(await frame()).bodies.box);
  assert.deepEqual(faults, []);
});

test("a character walks while a key is held, and stops when it is let go", async (context) => {
  const hero = {
    name: "hero",
    shape: { capsule: { radius: 0.3, height: 1.2 } },
    position: [0, 0.9, 0],
    character: true,
  };
  const { page, body, faults } = await view(context, browser, { bodies: [{ shape: "plane" }, hero] }, { words: [] });
  await page.keyboard.down("d");
  await body("hero", "walks at 2 m/s", (walker) => Math.abs(speed(walker) - 2) < 1e-3);
  await page.keyboard.up("d");
  const { position } = await body("hero", "stops", (walker) => walker.resting);
  assertNear(position[1], 0.9, 1e-3);
  assert.deepEqual(faults, []);
});

test("a world that is asked to keep frames goes back a second", async (context) => {
  const { page, call, says, faults } = await view(context, browser, "car");
  await page.click("#rewind");
  await says("rewind", /Back 1 s/);
  const { state_hash: hash } = await call("POST", "/step", { frames: 40 });
  await call("POST", "/step", { frames: 60 });
  await page.keyboard.press(",");
  await says("clock", /frame 40/);
  assert.equal((await call("GET", "")).state_hash, hash);
  assert.deepEqual(faults, []);
});
