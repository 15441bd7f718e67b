// The page's script time for a picture of 5,000 bodies that all move, with one new frame for each picture.
// Run it with `STICTION=target/release/stiction npm run benchmark`.

import { countPictures, launch, swarm, view } from "./fixture.js";

const [FRAMES, WARMING] = [70, 10];

/** Waits until the last picture is drawn. Drawing in software takes every core, and the script would wait for one. */
async function settle() {
  const gl = document.getElementById("view").getContext("webgl2");
  for (let count = -1; count !== window.pictures.length;) {
    count = window.pictures.length;
    gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
    await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
  }
}

const endings = [];
const browser = await launch();
const context = { after: (ending) => endings.unshift(ending) };
const { page, call } = await view(context, browser, swarm(5000), { viewport: { width: 800, height: 500 } });
await page.addInitScript(countPictures);
await page.reload();
const times = [];
for (let frame = 1; frame <= FRAMES; frame++) {
  await page.evaluate(() => (window.pictures.length = 0));
  await call("POST", "/step", { frames: 1 });
  await page.waitForFunction((frame) => document.getElementById("clock").textContent.endsWith(` ${frame}`), frame);
  await page.evaluate(settle);
  // The slowest is the one that also read the frame.
  times.push(await page.evaluate(() => Math.max(...window.pictures.map((picture) => picture.script))));
}
const sorted = times.slice(WARMING).sort((left, right) => left - right);
const at = (share) => sorted[Math.floor(share * (sorted.length - 1))].toFixed(1);
console.log(`script for a picture: ${at(0.5)} ms at the median, and ${at(0.9)} ms at the 90th percentile`);
for (const ending of [...endings, () => browser.close()]) {
  await ending();
}
