// Puts the page's parts together, and draws a picture whenever it is out of date.

import { FROZEN, HEAT, ORANGE, RESTING } from "./colours.js";
import { Counts } from "./counts.js";
import { departures } from "./departures.js";
import { dropping } from "./dropping.js";
import { drawEdges, edgeLegend } from "./edges.js";
import { framing } from "./framing.js";
import { History } from "./history.js";
import { inspector } from "./inspector.js";
import { keys } from "./keys.js";
import { showTrouble } from "./connection.js";
import { drawLinks, linkLegend } from "./links.js";
import { looks } from "./looks.js";
import { drawMagnets, magnetLegend } from "./magnets.js";
import { Mail } from "./mail.js";
import { materials } from "./materials.js";
import { Overlay } from "./overlay.js";
import { element, figure, input, make, notify, on, part, select, swatch } from "./page.js";
import { gridStep, paintBodies } from "./painter.js";
import { picker } from "./picker.js";
import { Pointer } from "./pointer.js";
import { properties } from "./properties.js";
import { Pushing } from "./pushing.js";
import { Renderer } from "./renderer.js";
import { servos } from "./servos.js";
import { tilting } from "./tilting.js";
import { transport } from "./transport.js";
import { Viewer } from "./viewer.js";
import { Why } from "./why.js";
import { wind } from "./wind.js";

/** More pixels than this for each of the page's cost more than they show. */
const SHARPEST = 2;

/** How far bodies are paled behind edges and messages. */
const FADING = 0.45;

/** @type {(canvas: HTMLCanvasElement, gl: WebGL2RenderingContext) => void} */
function start(canvas, gl) {
  const viewer = new Viewer();
  const { camera, world, sounds } = viewer;
  const [history, pushing, counts, follow] = [
    new History(viewer),
    new Pushing(viewer),
    new Counts(viewer),
    framing(viewer),
  ];
  const [why, mail, pointer] = [
    new Why(viewer, history),
    new Mail(viewer, history),
    new Pointer(viewer, pushing, dropping(viewer)),
  ];
  let renderer = new Renderer(gl);
  inspector(viewer, pushing);
  tilting(viewer);
  departures(viewer, history);
  properties(viewer);
  materials(viewer);
  servos(viewer);
  const drawWind = wind(viewer);
  viewer.shownLooks = looks(viewer);
  keys(viewer, pushing, pointer);
  picker(viewer, transport(viewer, history).play).catch(notify);

  const askForContacts = () => viewer.connection.tell({ type: "view", contacts: input("edges").checked });
  viewer.on("start", askForContacts);
  on("edges", "change", askForContacts);
  addEventListener("change", () => (viewer.isStale = true));
  canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
  canvas.addEventListener("webglcontextrestored", () => ([renderer, viewer.isStale] = [new Renderer(gl), true]));

  // Until the user chooses, a world with heat is coloured by temperature.
  let hasChosen = false;
  on("colouring", "change", () => (hasChosen = true));
  viewer.on("frame", () => {
    const usual = world.hasTemperatures ? "temperature" : "body";
    if (!hasChosen && select("colouring").value !== usual) {
      select("colouring").value = usual;
    }
  });

  function showLegend() {
    /** @type {Record<string, () => HTMLElement[]>} */
    const colourings = {
      rest: () => [
        make("li", swatch([ORANGE]), "moving"),
        make("li", swatch([RESTING]), "at rest"),
        make("li", swatch([FROZEN]), "frozen"),
      ],
      heat: () => [make("li", swatch(HEAT), `friction heat, up to ${figure(world.hottest())} J`)],
      temperature: () => {
        const [coldest, hottest] = world.temperatures().map((degrees) => degrees.toFixed(1));
        return [
          make("li", swatch(HEAT), world.hasTemperatures ? `${coldest} to ${hottest} °C` : "this world has no heat"),
        ];
      },
    };
    const lines = [
      ...(colourings[select("colouring").value]?.() ?? []),
      ...(input("edges").checked ? edgeLegend(world) : []),
      ...(input("marks").checked ? [...linkLegend(world), ...magnetLegend(world), ...sounds.legend()] : []),
      ...(mail.isShown ? mail.legend() : []),
    ];
    if (lines.map((line) => line.textContent).join("") !== part("legend").textContent) {
      part("legend").replaceChildren(...lines);
    }
  }

  /** @param {number} now */
  function draw(now) {
    const sharpness = Math.min(devicePixelRatio, SHARPEST);
    const [width, height] = [camera.width, camera.height].map((size) => Math.round(size * sharpness));
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
    }
    const [overlay, step, showsEdges] = [new Overlay(renderer, camera), gridStep(camera), input("edges").checked];
    paintBodies(renderer, world, camera, {
      colouring: select("colouring").value,
      selected: viewer.selected,
      gridStep: step,
      looks: viewer.shownLooks(),
    });
    if (input("marks").checked) {
      drawLinks(overlay, world, camera.pixel());
      drawMagnets(overlay, world, camera.pixel());
      sounds.draw(overlay, now, camera.pixel());
      drawWind(overlay);
    }
    if (showsEdges) {
      drawEdges(overlay, world);
    }
    if (mail.isAnimating) {
      mail.draw(overlay, now);
    }
    pointer.draw(overlay);
    pushing.draw(overlay, !pointer.isAiming && !why.isShown);
    if (!mail.isAnimating) {
      why.draw(overlay);
    }
    overlay.showLabels();
    return renderer.draw(camera, step, showsEdges || mail.isAnimating ? FADING : 0);
  }

  let last = performance.now();
  function tick() {
    requestAnimationFrame(tick);
    const now = performance.now();
    const hasMoved = world.ease(now);
    follow(pointer.isPressed ? 0 : Math.min((now - last) / 1000, 0.25), hasMoved);
    last = now;
    if (hasMoved || viewer.isStale || mail.isAnimating || (sounds.isAnimating && input("marks").checked)) {
      const calls = draw(now);
      counts.notePicture(performance.now() - now + viewer.reading, calls);
      [viewer.isStale, viewer.reading] = [false, 0];
    }
  }
  const measure = () =>
    ([camera.width, camera.height, viewer.isStale] = [canvas.clientWidth || 1, canvas.clientHeight || 1, true]);
  new ResizeObserver(measure).observe(canvas);
  measure();
  setInterval(showLegend, 200);
  tick();
}

const canvas = element("view", HTMLCanvasElement);
const gl = canvas.getContext("webgl2", { alpha: false });
if (gl) {
  start(canvas, gl);
} else {
  showTrouble("This page needs WebGL 2, which the browser lacks or has turned off.");
}
