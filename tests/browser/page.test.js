// The page itself: loading, text, time, the overlays, the connection and the cost of many bodies.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { boxOnGround, countPictures, folder, launch, open, start, swarm, until, view } from "./fixture.js";

const browser = await launch();
after(() => browser.close());

test("it loads with no error, plays, steps, resets, and shows another scene", async (context) => {
  const { page, says, frame, faults } = await view(context, browser, "books", { words: [] });
  await says("counts", /5 bodies, 0 moving/);
  const drawn = await page.locator("canvas").screenshot();
  await page.click("#reset");
  await says("clock", /frame 0$/);
  await page.click("#step");
  await says("clock", /frame 1$/);
  await page.selectOption("#scene", "scenes/rolling");
  await says("description", /roll down a ramp/);
  await until("it plays", async () => (await frame()).frame > 5);
  assert.notDeepEqual(await page.locator("canvas").screenshot(), drawn);
  assert.deepEqual(faults, []);
});

test("a scene that is still moving pauses at its end, and changed friction outlasts a reset", async (context) => {
  const { page, says, call, faults } = await view(context, browser, "2-slope", { words: [] });
  await says("notice", /The scene ends here/);
  await page.getByLabel("Static of").first().fill("0.9");
  await page.keyboard.press("Enter");
  const isRough = async () => (await call("GET", "/materials")).pairs.some((pair) => pair.static_friction === 0.9);
  await until("it is rough", isRough);
  await page.click("#reset");
  await says("clock", /frame 0$/);
  await until("it is rough again", isRough);
  assert.ok((await call("POST", "/step", { frames: 30 })).bodies.box.resting);
  assert.deepEqual(faults, []);
});

test("a name with markup stays text everywhere, in a narrow window too", async (context) => {
  const name = "<img src=x onerror=alert(1)>";
  const scene = { ...boxOnGround(name), description: name };
  scene.materials[name] = {};
  scene.bodies[0].material = name;
  const { page, says, faults } = await view(context, browser, scene, { viewport: { width: 360, height: 640 } });
  page.on("dialog", () => faults.push("a script ran"));
  await page.selectOption("#body", { label: name });
  await page.keyboard.press("Tab");
  await page.check("#messages");
  await page.click("#next-mail");
  for (const id of ["description", "causes", "letters", "materials"]) {
    await says(id, /<img src=x onerror=alert\(1\)>/);
  }
  assert.equal(await page.locator("img").count(), 0);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  assert.deepEqual(faults, []);
});

test("loads are drawn, and a frame's messages play with their dropped duplicates", async (context) => {
  const { page, says, call, faults } = await view(context, browser, "pyramid");
  await page.check("#edges");
  await call("POST", "/step", { frames: 60 });
  await says("legend", /sticking.*thickest: \d{3} N/);
  await page.keyboard.press("n");
  await says("round-name", /Frame 61, round 1: orders/);
  await says("letters", /a2 → b1: gone/);
  await says("letters", /duplicate dropped, beaten by a2 → /);
  assert.deepEqual(faults, []);
});

test("it asks for the token, says when the server is lost, and finds its world again", async (context) => {
  const words = ["serve", "--token", "secret", "--state-dir", folder(context), "--port"];
  const first = await start(context, ...words, "0");
  const { page, says } = await open(context, browser, first.address);
  await page.fill("#token", "secret");
  await page.press("#token", "Enter");
  await says("connection", /no world yet/);
  await page.selectOption("#scene", "scenes/books");
  await says("counts", /5 bodies/);
  await first.stop();
  await says("connection", /connection is lost/);
  const second = await start(context, ...words, first.address.port);
  await page.locator("#connection").waitFor({ state: "hidden" });
  await page.click("#reset");
  await says("clock", /frame 0$/);
  await second.stop();
});

test("5,000 moving bodies take no more draw calls than 50, and 40 bytes each a frame", async (context) => {
  const measure = async (count) => {
    const { page, says, call } = await view(context, browser, swarm(count), { viewport: { width: 480, height: 400 } });
    const sizes = [];
    page.on("websocket", (socket) => socket.on("framereceived", ({ payload }) => sizes.push(payload.length)));
    await page.addInitScript(countPictures);
    await page.reload();
    await says("clock", /frame 0$/);
    const before = sizes.length;
    await call("POST", "/step", { frames: 1 });
    await says("clock", /frame 1$/);
    const pictures = await until("it draws", () => page.evaluate(() => window.pictures.length > 0 && window.pictures));
    await page.close();
    return { calls: Math.max(...pictures.map((picture) => picture.calls)), bytes: Math.max(...sizes.slice(before)) };
  };
  const [few, many] = [await measure(50), await measure(5000)];
  assert.ok(many.calls <= few.calls, `${many.calls} calls against ${few.calls}`);
  assert.equal(many.bytes, 40 + 40 * 5000);
});
