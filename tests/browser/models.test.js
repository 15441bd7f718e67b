// Imported models on the page, and exported ones in Khronos's validator.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import validator from "gltf-validator";

import { STICTION, folder, launch, until, view } from "./fixture.js";

const browser = await launch();
after(() => browser.close());

/** Three coloured balls on a hinge, which collide as one box. */
function arm(context) {
  const ball = (x, colour) =>
    `<visual><origin xyz="${x} 0 0"/><geometry><sphere radius="0.2"/></geometry><material name="${x}"><color rgba="${colour} 0 1"/></material></visual>`;
  const path = join(folder(context), "arm.urdf");
  writeFileSync(
    path,
    `<robot name="arm"><link name="world"/><link name="rod">${ball(0, "1 0")}${ball(1, "0 1")}${ball(2, "1 1")}
      <inertial><mass value="2"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
      <collision><geometry><box size="1 1 1"/></geometry></collision></link>
      <joint name="&lt;b&gt;" type="revolute"><parent link="world"/><child link="rod"/><limit lower="-1" upper="1" effort="99" velocity="9"/></joint></robot>`,
  );
  return path;
}

test("a model is drawn as its meshes or as its shapes, and a slider moves its servo", async (context) => {
  const { page, says, call, faults } = await view(context, browser, arm(context));
  const calls = async () => Number((await says("counts", /(\d+) draw calls/))[1]);
  await page.uncheck("#marks");
  await until("three meshes and their shadows are drawn", async () => (await calls()) === 6);
  await page.check("#shapes");
  await until("a box and its shadow are drawn, and nothing of the base", async () => (await calls()) === 2);
  await page.getByLabel("<b>").fill("30");
  await until("the servo is at its target", async () => {
    await call("POST", "/step", { frames: 60 });
    return Math.abs((await call("GET", "")).links[0].extent - 30) < 0.1;
  });
  await says("servos", /^<b>30.0°$/);
  await page.keyboard.press("r");
  await says("servos", /^<b>0/);
  assert.deepEqual(faults, []);
});

test("exported files pass the validator", async (context) => {
  const file = join(folder(context), "run.glb");
  for (const scene of ["sorting", "terrain", "soft-bodies", arm(context)]) {
    execFileSync(STICTION, ["run", scene, "--seconds", "3", "--gltf", file]);
    const { issues } = await validator.validateBytes(new Uint8Array(readFileSync(file)));
    assert.deepEqual([issues.numErrors, issues.numWarnings], [0, 0], JSON.stringify(issues.messages));
  }
});
