// Play, pause, one frame, reset and speed, and the clock.

import { on, say, select } from "./page.js";

/** @import { History } from "./history.js" */
/** @import { Viewer } from "./viewer.js" */

/** @type {(viewer: Viewer, history: History) => { play: () => Promise<void> }} */
export function transport(viewer, history) {
  const play = async () => {
    await history.keepIfCheap();
    await viewer.connection.send({ type: "play", speed: Number(select("speed").value) });
  };
  const pause = () => viewer.connection.send({ type: "pause" });
  on("play", "click", () => (viewer.isPlaying ? pause() : play()));
  on("speed", "change", () => viewer.isPlaying && play());
  on("reset", "click", () => viewer.connection.send({ type: "reset" }));
  on("step", "click", async () => {
    await pause();
    await history.keepIfCheap();
    await viewer.connection.send({ type: "step", frames: 1 });
  });
  viewer.on("status", () => {
    say("play", viewer.isPlaying ? "Pause" : "Play");
    if (viewer.isPlaying && [...select("speed").options].some((option) => Number(option.value) === viewer.speed)) {
      select("speed").value = String(viewer.speed);
    }
  });
  viewer.on("leave", () => say("clock", ""));
  viewer.on("frame", () => say("clock", `${viewer.world.time.toFixed(3)} s · frame ${viewer.world.frame}`));
  return { play };
}
