// Fills the renderer's batches with the bodies, in the colouring that the user chose.

import * as colours from "./colours.js";
import { isInTheWay, nearest, placedParts, toWorld } from "./geometry.js";
import { add, after, clamp, inverse, rotate, scale, subtract } from "./math.js";
import { SELECTED, STYLE } from "./shaders.js";

/** @import { Camera } from "./camera.js" */
/** @import { Figure } from "./looks.js" */
/** @import { Vector } from "./math.js" */
/** @import { Renderer } from "./renderer.js" */
/** @import { Piece } from "./shapes.js" */
/** @import { Body, World } from "./world.js" */

/** A round body with a smaller radius than this, in pixels, gets a coarse mesh. */
const SMALL = 9;

/** The radius of a point's dot, in pixels. */
const DOT = 3.5;

const SENSOR = [...colours.SKY_BLUE, 0.25];

/** The opacity of a wall that is in the way. */
const GLASS = 0.15;

/** @type {(body: Body, colouring: string, range: number[], floors: Map<string, Vector>) => Vector} */
function colour(body, colouring, [least, most], floors) {
  if (colouring === "temperature" && body.solid !== "plane") {
    return colours.heat(Math.sqrt((body.temperature - least) / (most - least) || 0));
  }
  if (body.kind !== "dynamic") {
    // Floors of one material are alike, so a change of friction shows.
    const key = `${body.material} ${Boolean(body.belt)}`;
    const known = floors.get(key) ?? colours.FLOORS[floors.size % colours.FLOORS.length];
    floors.set(key, known);
    return known;
  }
  if (colouring === "heat") {
    return colours.heat(Math.sqrt(body.heat / most || 0));
  }
  if (body.isFrozen) {
    return colours.FROZEN;
  }
  if (colouring === "rest") {
    return body.isResting ? colours.RESTING : colours.ORANGE;
  }
  // The points of a soft body would be confetti.
  return body.solid === "point" ? colours.VERMILION : colours.BODIES[body.number % colours.BODIES.length];
}

/**
 * @param {Renderer} renderer
 * @param {World} world
 * @param {Camera} camera
 * @param {{ colouring: string, selected: Body | null, gridStep: number, looks: Map<string, Figure[]> }} choices
 */
export function paintBodies(renderer, world, camera, { colouring, selected, gridStep, looks }) {
  const range = colouring === "temperature" ? world.temperatures() : [0, colouring === "heat" ? world.hottest() : 0];
  const [pixel, floors] = [camera.pixel(), new Map()];
  const { back } = camera.axes();
  for (const body of world.bodies.values()) {
    const { solid, position, rotation } = body;
    const own = colour(body, colouring, range, floors);
    const mark = body === selected ? SELECTED : 0;
    const figures = body.look === undefined ? undefined : looks.get(body.look);
    if (figures) {
      for (const figure of figures) {
        const paint = body.isSensor ? SENSOR : (colouring === "body" && !body.isFrozen && figure.colour) || own;
        const [place, turn] = [toWorld(body, figure.position), after(rotation, figure.rotation)];
        renderer.batchOf(figure.surface, paint.length > 3).add(place, turn, figure.scale, paint, STYLE.hull + mark);
      }
      continue;
    }
    if (body.isShapeless) {
      continue;
    }
    const isGlass = isInTheWay(body, camera.target, back);
    const paint = body.isSensor ? SENSOR : isGlass ? [...own, GLASS] : own;
    const run = body.belt && scale(body.belt, world.time);
    if (solid === "plane") {
      // It is drawn around the camera's target, moved by whole squares so that its lines stay put.
      const offset = rotate(inverse(rotation), subtract(nearest(body, camera.target), position));
      const [x, , z] = offset.map((part) => Math.round(part / (5 * gridStep)) * 5 * gridStep);
      const [centre, reach] = [add(position, rotate(rotation, [x, 0, z])), 1.2 * camera.range()];
      if (!body.isSensor) {
        renderer.planes.add(centre, rotation, [reach, 1, reach], paint, STYLE.plane + mark, run);
      }
      continue;
    }
    if (body.parts) {
      placedParts(body).forEach((part) => paintPiece(renderer, part, body.kind, paint, mark, pixel, run));
    } else {
      paintPiece(renderer, body, body.kind, paint, mark, pixel, run);
    }
  }
}

/** @type {(renderer: Renderer, piece: Piece, kind: string, paint: number[], mark: number, pixel: number, run?: Vector) => void} */
function paintPiece(renderer, { solid, position, rotation, size, surface }, kind, paint, mark, pixel, run) {
  const isClear = paint.length > 3;
  if (surface) {
    const style = kind === "dynamic" ? STYLE.hull : STYLE.ground;
    renderer.batchOf(surface, isClear).add(position, rotation, size, paint, style + mark, run);
  } else if (solid === "point") {
    const radius = (mark ? 2 : 1) * DOT * pixel;
    renderer.coarse.round.add(position, rotation, [radius, radius, radius], paint, STYLE.plain + mark);
  } else if (solid === "box" || solid === "round" || solid === "cylinder") {
    const batches = isClear ? renderer.clear : size[0] < SMALL * pixel ? renderer.coarse : renderer.fine;
    const isBall = solid === "round" && size[3] === 0;
    const style = solid === "box" ? (kind === "dynamic" ? STYLE.box : STYLE.floor) : isBall ? STYLE.ball : STYLE.tube;
    batches[solid].add(position, rotation, size, paint, style + mark, run);
  }
}

/**
 * The power of ten that makes the ground's squares a handy size on the screen.
 * @param {Camera} camera
 */
export const gridStep = (camera) => 10 ** Math.round(Math.log10(clamp(camera.distance / 14, 1e-4, 1e5)));
