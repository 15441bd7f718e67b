// Links, heat, magnets, sound, wind and real shapes on the page.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { Camera } from "../../crates/stiction-server/viewer/camera.js";
import { pick } from "../../crates/stiction-server/viewer/geometry.js";
import { Body } from "../../crates/stiction-server/viewer/world.js";
import { assertNear, boxOnGround, launch, until, view } from "./fixture.js";

const browser = await launch();
after(() => browser.close());

test("a link is drawn, listed as text with its load, and gone when it is removed", async (context) => {
  const name = "<img src=x onerror=alert(1)>";
  const scene = {
    bodies: [{ name: "bob", shape: "point", mass: 2, position: [0, -1.1962, 0] }],
    links: [{ name, kind: "spring", bodies: ["bob"], pivot: [0, 0, 0], stiffness: 100, rest_length: 1 }],
  };
  const { page, says, call, faults } = await view(context, browser, scene);
  await page.selectOption("#body", { label: "bob" });
  await page.click("#step");
  await says("links", /^spring “<img src=x onerror=alert\(1\)>” to the world: 19.6 N, 1.20 m$/);
  await page.click("#step");
  await says("summary", /held by spring "<img/);
  assert.equal(await page.locator("img").count(), 0);
  const calls = async () => Number((await says("counts", /(\d+) draw calls/))[1]);
  await page.uncheck("#explain");
  await until("the dot, the coil and its anchor alone are drawn", async () => (await calls()) === 5);
  await call("POST", "/actions", { unlink: name });
  await until("the dot alone is drawn", async () => (await calls()) === 2);
  await says("links", /^$/);
  assert.deepEqual(faults, []);
});

test("heat picks its own colours, and magnets, sound and wind are shown", async (context) => {
  const scene = { ...boxOnGround(), world: { heat: true, sound: true, wind: [3, 0, 4] } };
  Object.assign(scene.bodies[1], { temperature: 90, velocity: [300, 0, 0], magnet: { pull: 1, range: 1 } });
  const { page, says, faults } = await view(context, browser, scene, { words: [] });
  await says("legend", /20.0 to \d+.\d °C.*magnet's range.*sound, up to \d+ dB/);
  await says("labels", /wind 5.00 m\/s/);
  assert.equal(await page.inputValue("#colouring"), "temperature");
  await page.selectOption("#body", { label: "box" });
  await says("facts", /\d °C · magnet of 1.00 N to 1.00 m/);
  await says("substance", /J\/\(kg·K\)/);
  assert.deepEqual(faults, []);
});

test("a hull far from its origin is framed, and a click selects it", async (context) => {
  const hull = [-1, 1].flatMap((x) => [-1, 1].flatMap((y) => [-1, 1].map((z) => [50 + x, y, z])));
  const { page, says, centre, faults } = await view(context, browser, { bodies: [{ name: "rock", shape: { hull } }] });
  await page.mouse.click(...(await centre()));
  await says("facts", /8,000 kg/);
  assert.deepEqual(faults, []);
});

test("a ray meets each shape where the engine's does", async (context) => {
  const hull = [
    [0, 0, 0],
    [1, 0, 0],
    [0, 1, 0],
    [0, 0, 1],
  ];
  const rotation = { axis: [1, 2, 3], degrees: 40 };
  const parts = [
    { shape: { hull }, position: [0.5, 0, 0], rotation },
    { shape: { box: [0.3, 1, 0.3] }, position: [-0.5, 0, 0] },
  ];
  const shapes = [
    { hull },
    { compound: parts },
    {
      mesh: {
        vertices: hull,
        triangles: [
          [0, 1, 2],
          [1, 3, 2],
        ],
      },
    },
    {
      height_field: {
        size: [2, 1],
        heights: [
          [0, 0.5, 0],
          [0.3, 0, 0.2],
        ],
      },
    },
  ];
  const bodies = shapes.map((shape, place) => ({ kind: "fixed", shape, rotation, position: [10 * place, 0, 0] }));
  const { call, faults } = await view(context, browser, { bodies });
  for (const row of (await call("GET", "/bodies")).bodies) {
    const [body, camera] = [new Body(row), Object.assign(new Camera(), { target: row.position })];
    body.aim([...row.position, ...row.rotation], 0, 0);
    let hits = 0;
    for (let cell = 0; cell < 81; cell++) {
      const ray = camera.ray(0.11 + 0.1 * (cell % 9), 0.11 + 0.1 * Math.floor(cell / 9));
      const [own, [theirs]] = [pick([body], ray), (await call("POST", "/queries/ray", ray)).hits];
      assert.equal(Boolean(own), Boolean(theirs), `${row.name}, ray ${cell}`);
      theirs?.point.forEach((part, axis) => assertNear(own.point[axis], part, 1e-3));
      hits += Number(Boolean(own));
    }
    assert.ok(hits > 1 && hits < 81, `${row.name} has ${hits} hits`);
  }
  assert.deepEqual(faults, []);
});
