// What a newcomer tries first, in the order and at the speed that one does.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { boxOnGround, launch, open, start, until, view } from "./fixture.js";

const browser = await launch();
after(() => browser.close());

/** SCREENSHOTS may name a folder for pictures to look at. */
const picture = (page, name) =>
  process.env.SCREENSHOTS && page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });

const degreesOf = ({ rotation }) => (Math.asin(rotation[2]) * 360) / Math.PI;

test("a box that has slid far down a ramp lets go again at atan μ, and the field follows the ramp", async (context) => {
  const { page, says, body, pass, faults } = await view(context, browser, "2-slope");
  await page.selectOption("#body", { label: "slope" });
  await page.uncheck("#explain");
  await page.click("#play");
  await says("notice", /The scene ends here/);
  const tilt = async (degrees) => {
    await page.fill("#tilt", String(degrees));
    await page.press("#tilt", "Enter");
    await body("slope", "is tilted", (slope) => Math.abs(degreesOf(slope) - degrees) < 1e-3);
  };
  await page.click("#play");
  await says("play", /Pause/);
  await tilt(0);
  const flat = await body("box", "stops", (box) => box.resting);
  assert.ok(Math.hypot(...flat.position) > 10);
  await tilt(26);
  const held = (await pass(20)).bodies.box;
  assert.ok(held.resting && Math.hypot(...held.position.map((part, axis) => part - flat.position[axis])) < 0.05);
  await picture(page, "ramp");
  await tilt(27);
  await body("box", "slides", (box) => Math.hypot(...box.velocity) > 0.5);
  await page.click("#reset");
  await until("the field follows", async () => Number(await page.inputValue("#tilt")) === 30);
  assert.deepEqual(faults, []);
});

test("a ramp that is set before Play holds its box under atan μ, and lets it go over", async (context) => {
  const { page, says, pass, faults } = await view(context, browser, "2-slope");
  for (const [degrees, slides] of [
    [26, false],
    [27, true],
    [20, false],
  ]) {
    await page.selectOption("#body", { label: "slope" });
    await page.fill("#tilt", String(degrees));
    await page.press("#tilt", "Enter");
    await says("notice", /The ramp is set/);
    await page.click("#play");
    const { box, slope } = (await pass(30)).bodies;
    assert.ok(Math.abs(degreesOf(slope) - degrees) < 1e-3);
    assert.equal(Math.hypot(...box.velocity) > 0.1, slides, `${degrees}°`);
    await page.click("#play");
    await says("play", /Play/);
    await sleep(1500);
  }
  assert.deepEqual(faults, []);
});

test("coefficients that are typed fast are stored as typed, and a second tab shows them", async (context) => {
  const { page, call, faults } = await view(context, browser, boxOnGround());
  const other = await open(context, browser, new URL(page.url()));
  await page.getByLabel("Static of wood").selectText();
  for (const key of ["0", ".", "6", "Tab", "0", ".", "2", "Tab"]) {
    await page.keyboard.press(key, { delay: 60 });
  }
  await until(
    "the other tab has it",
    async () => (await other.page.getByLabel("Kinetic of wood").inputValue()) === "0.2",
  );
  const { wood } = (await call("GET", "/materials")).materials;
  assert.deepEqual([wood.static_friction, wood.kinetic_friction], [0.6, 0.2]);
  await picture(page, "typing");
  assert.deepEqual(faults, []);
});

test("a picked scene starts again after a restart, and a pick that fails leaves the list as it was", async (context) => {
  const first = await start(context, "serve", "--port", "0");
  const { page, says } = await open(context, browser, first.address);
  await page.selectOption("#scene", "scenes/books");
  await says("counts", /5 bodies/);
  const before = page.url();
  await first.stop();
  await page.selectOption("#scene", "scenes/rolling");
  await says("notice", /rolling could not be opened/);
  assert.equal(await page.inputValue("#scene"), "scenes/books");
  await start(context, "serve", "--port", first.address.port);
  await until("it has another world", () => page.url() !== before);
  await page.locator("#connection").waitFor({ state: "hidden" });
  await says("counts", /5 bodies/);
  await until("the list names it", async () => (await page.inputValue("#scene")) === "scenes/books");
  await picture(page, "restart");
});

test("a ball that is let go in mid-swing flies on, and a hand lifts all that is linked", async (context) => {
  const scene = { world: { gravity: [0, 0, 0] }, bodies: [{ name: "ball", shape: { sphere: 0.2 }, mass: 1 }] };
  const { page, pass, centre, faults } = await view(context, browser, scene, { words: [] });
  const [x, y] = await centre();
  // In slow motion each frame gets a new target, however slowly the page draws.
  await page.selectOption("#speed", "0.1");
  await page.getByLabel("Grab", { exact: true }).check();
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.evaluate(
    async ([x, y]) => {
      const canvas = document.querySelector("canvas");
      const at = (type, step) =>
        canvas.dispatchEvent(new PointerEvent(type, { pointerId: 1, clientX: x + 8 * step, clientY: y }));
      for (let step = 1; step <= 20; step++) {
        await new Promise((later) => setTimeout(later, 50));
        at("pointermove", step);
      }
      at("pointerup", 20);
    },
    [x, y],
  );
  assert.ok((await pass(3)).bodies.ball.velocity[0] > 0.1);
  await picture(page, "throw");

  const linked = boxOnGround();
  linked.bodies.push({ name: "tag", shape: { sphere: 0.05 }, mass: 0.02, position: [0, 0.3, 0] });
  linked.links = [{ kind: "distance", bodies: ["tag", "box"] }];
  const lifted = await view(context, browser, linked);
  await lifted.page.keyboard.press("[");
  await lifted.page.keyboard.press("g");
  await lifted.says("notice", /when the world plays/);
  await lifted.page.keyboard.type(" eeeeeeee");
  await lifted.body("box", "is lifted", (box) => box.position[1] > 0.15);
  assert.deepEqual([...faults, ...lifted.faults], []);
});

test("playback names the bodies that speak, goes back, and a search can be stopped", async (context) => {
  const { page, says, frame, faults } = await view(context, browser, boxOnGround(), {
    viewport: { width: 1100, height: 700 },
  });
  await page.keyboard.press("n");
  await says("round-name", /Frame 1, round \d+: .*, \d+ messages?/);
  await says("letters", /normal load/);
  await says("labels", /box.*ground|ground.*box/);
  await picture(page, "playback");
  await until("a search runs on", async () => {
    if (!/Stop/.test(await page.textContent("#next-mail"))) {
      await page.keyboard.press("n");
    }
    return (await frame()).frame > 20;
  });
  await page.keyboard.press("n");
  await says("round-name", /No messages in frame/);
  const stopped = (await frame()).frame;
  await page.keyboard.press("p");
  await says("round-name", /Frame \d, round/);
  assert.equal((await frame()).frame, stopped);
  assert.deepEqual(faults, []);
});

test("keys act only where they are meant to, and a body that leaves is named", async (context) => {
  const { page, says, call, frame, faults } = await view(context, browser, boxOnGround());
  await page.keyboard.type("]i");
  await page.focus("#speed");
  await page.keyboard.press("b");
  await sleep(200);
  assert.deepEqual([Object.keys((await frame()).bodies).length, await page.isHidden("#notice")], [2, true]);
  await page.selectOption("#body", { label: "box" });
  await page.press("#impulse-size", "Enter");
  await says("notice", /An impulse of/);
  await call("POST", "/actions", { body: "box", remove: true });
  await call("POST", "/step", { frames: 1 });
  await says("notice", /^box (was removed|has left)/);
  assert.deepEqual(faults, []);
});
