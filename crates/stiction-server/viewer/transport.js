// Play, pause, one frame, rewind, reset and speed, and the clock.

import { on, say, select } from "./page.js";

/** @import { History } from "./history.js" */
/** @import { Viewer } from "./viewer.js" */

/** The seconds that a world is asked to keep, and the most frames that it can. */
const [KEPT, MOST_FRAMES] = [10, 3600];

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
  /** @param {{ earliest_frame?: number }} status */
  const showKeeping = (status) => say("rewind", status.earliest_frame === undefined ? "Keep frames" : "Back 1 s");
  // A world that keeps frames pays for them, so it starts to only when asked.
  on("rewind", "click", async () => {
    const { connection } = viewer;
    const { earliest_frame: earliest, rate } = await connection.request("GET", "status");
    if (earliest === undefined) {
      const frames = Math.min(Math.ceil(KEPT * rate), MOST_FRAMES);
      return showKeeping(await connection.request("POST", "keep", { frames }));
    }
    await pause();
    const status = await connection.request("GET", "status");
    await connection.send({ type: "rewind", frame: Math.max(status.earliest_frame, status.frame - Math.ceil(rate)) });
  });
  viewer.on("start", () => viewer.connection.request("GET", "status").then(showKeeping, () => {}));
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
