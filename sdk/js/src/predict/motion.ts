import { slop, sweep } from "./sweep.js";
import {
  add,
  boundsAround,
  divide,
  dot,
  equals,
  grow,
  isFiniteVec,
  length,
  limit,
  overlap,
  perp,
  scale,
  sub,
  type Vec,
  vec,
  zero,
} from "./vec.js";
import { type Size, type WallShape, wallShape } from "./wall-shape.js";
import type { Walls } from "./walls.js";

export type { Vec };

/** The built-in component `body`. */
export interface Body {
  radius: number;
  width: number;
  height: number;
}

/** An entity that blocks movement: it has the component `wall`, and that is not switched off. */
export interface Door {
  position: Vec;
  body: Body;
}

const maxSpeed = 1e12;
const maxSize = 1e9;
const maxTravel = 4e9;
/** A body thinner than this could pass through a wall that is only a line. */
const minSize = 4 * slop;
/** How many walls a body can slide along in one move. */
const maxTurns = 8;
/** After this many walls in a row have stopped a body at once, it counts as stuck in a corner. */
const maxStalls = 3;

/** Returns the velocity that the server's `motion.Steer` gives for a direction and a speed. */
export function steer(direction: Vec, speed: number): Vec {
  return scale(limit(direction, 1), clamp(speed, maxSpeed));
}

/**
 * Returns where one tick of the server's `motion.Move` takes an entity, and whether a wall stopped
 * or deflected it. `doors` must be in order of id, and must not include the entity itself. Walls
 * that have not been fetched yet block nothing: see `Walls.near`.
 */
export function move(
  from: Vec,
  velocity: Vec,
  tickRate: number,
  body: Body | undefined,
  walls: Walls,
  doors: readonly Door[],
): Vec & { blocked: boolean } {
  let end = vec(snap(from.x + velocity.x / tickRate), snap(from.y + velocity.y / tickRate));
  let blocked = false;
  if (equals(velocity, zero) || !isFiniteVec(end)) {
    end = from;
  } else if (body) {
    // Doors get negative ids, so that they win ties against the map's walls.
    const doorShapes = doors.map(({ position, body }, i) =>
      wallShape(i - doors.length, { a: position, b: position, ...sizeOf(body) }),
    );
    [end, blocked] = slide(from, end, sizeOf(body), walls, doorShapes);
  }
  // 0 equals -0, so return `from` itself to keep the sign of a zero as Go does.
  const { x, y } = equals(end, from) ? from : end;
  return { x, y, blocked };
}

/** Moves a body towards `goal`, sliding along each wall that it meets. */
function slide(
  from: Vec,
  goal: Vec,
  body: Size,
  walls: Walls,
  doors: WallShape[],
): [end: Vec, blocked: boolean] {
  if (Math.min(body.half.x, body.half.y) + body.radius < minSize) body.radius = minSize;
  let centre = from;
  let desired = limit(sub(goal, from), maxTravel);
  let to = equals(desired, sub(goal, from)) ? goal : add(from, desired);
  let step = desired;
  let turn = 0;
  for (let stalls = 0; turn < maxTurns && stalls < maxStalls && !equals(step, zero); turn++) {
    step = limit(step, maxTravel);
    const span = length(step);
    const direction = span > 0 ? divide(step, span) : zero;
    const area = boundsAround(
      centre,
      add(centre, scale(direction, span)),
      grow(body.half, body.radius + 2 * slop),
    );
    const shapes = doors.filter((door) => overlap(door.bounds, area)).concat(walls.within(area));
    const hit = sweep(centre, body, direction, span, shapes);
    if (!hit) return [to, turn > 0];
    stalls = hit.distance > slop ? 0 : stalls + 1;

    // Project what is left of the desired move, and not the previous slide, onto the wall. That way
    // a body never moves against the direction that it wants.
    const tangent = perp(hit.normal);
    desired = scale(desired, 1 - hit.distance / span);
    centre = add(centre, scale(direction, hit.distance));
    step = scale(tangent, dot(tangent, desired));
    to = add(centre, step);
  }
  return [centre, turn > 0];
}

function sizeOf({ radius, width, height }: Body): Size {
  return {
    half: vec(clamp(width / 2, maxSize), clamp(height / 2, maxSize)),
    radius: clamp(radius, maxSize),
  };
}

/** Limits x to the range from 0 to `max`. NaN becomes 0. */
function clamp(x: number, max: number): number {
  return x > 0 ? Math.min(x, max) : 0;
}

/** Rounds a coordinate to a multiple of 1/1024 if it is within rounding error of one. */
function snap(x: number): number {
  // Adding this rounds away every bit below 1/1024.
  const shift = 1.5 * 2 ** 42;
  const rounded = x + shift - shift;
  return (x - rounded) * (x - rounded) < 2 ** -48 ? rounded : x;
}
