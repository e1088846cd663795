import { type Piece, piece, type Size } from "./piece.js";
import { slop, sweep } from "./sweep.js";
import {
  add,
  around,
  dot,
  finite,
  grow,
  length,
  limit,
  over,
  overlap,
  perp,
  same,
  scale,
  sub,
  type Vec,
  vec,
  zero,
} from "./vec.js";
import type { Walls } from "./walls.js";

export type { Vec };

/** The component `body`. */
export interface Shape {
  radius: number;
  width: number;
  height: number;
}

/** An entity whose `wall` is not off. */
export interface Door {
  position: Vec;
  body: Shape;
}

const maxSpeed = 1e12;
const maxSize = 1e9;
const maxTravel = 4e9;
const minSize = 4 * slop; // a thinner body could sink right through a line
const maxTurns = 8; // walls that a body can follow in one move
const maxStalls = 3; // walls in a row that can stop it dead before it counts as cornered

/** The velocity that the server's `motion.Steer` gives to a steering and a speed. */
export function steer(direction: Vec, speed: number): Vec {
  return scale(limit(direction, 1), clamp(speed, maxSpeed));
}

/**
 * Where one tick of the server's `motion.Move` takes an entity, and whether a wall stopped or turned it. The doors are
 * in order of id, without the entity itself. Walls that have not come yet stop nothing: see `Walls.near`.
 */
export function move(
  from: Vec,
  velocity: Vec,
  tickRate: number,
  body: Shape | undefined,
  walls: Walls,
  doors: readonly Door[],
): Vec & { blocked: boolean } {
  let end = vec(snap(from.x + velocity.x / tickRate), snap(from.y + velocity.y / tickRate));
  let blocked = false;
  if (same(velocity, zero) || !finite(end)) end = from;
  else if (body) {
    const shut = doors.map(({ position, body }, i) =>
      piece(i - doors.length, { a: position, b: position, ...sizeOf(body) }),
    );
    [end, blocked] = slide(from, end, sizeOf(body), walls, shut);
  }
  const { x, y } = same(end, from) ? from : end; // which keeps the sign of a zero
  return { x, y, blocked };
}

function slide(from: Vec, goal: Vec, body: Size, walls: Walls, doors: Piece[]): [end: Vec, blocked: boolean] {
  if (Math.min(body.half.x, body.half.y) + body.radius < minSize) body.radius = minSize;
  let centre = from;
  let wish = limit(sub(goal, from), maxTravel);
  let to = same(wish, sub(goal, from)) ? goal : add(from, wish);
  let way = wish;
  let turn = 0;
  for (let stalls = 0; turn < maxTurns && stalls < maxStalls && !same(way, zero); turn++) {
    way = limit(way, maxTravel);
    const span = length(way);
    const direction = span > 0 ? over(way, span) : zero;
    const area = around(centre, add(centre, scale(direction, span)), grow(body.half, body.radius + 2 * slop));
    const pieces = doors.filter((door) => overlap(door.bounds, area)).concat(walls.within(area));
    const hit = sweep(centre, body, direction, span, pieces);
    if (!hit) return [to, turn > 0];
    stalls = hit.distance > slop ? 0 : stalls + 1;

    // Each turn bends what is left of the wish itself, not the last slide, so a body never works against it.
    const along = perp(hit.normal);
    wish = scale(wish, 1 - hit.distance / span);
    centre = add(centre, scale(direction, hit.distance));
    way = scale(along, dot(along, wish));
    to = add(centre, way);
  }
  return [centre, turn > 0];
}

function sizeOf({ radius, width, height }: Shape): Size {
  return { half: vec(clamp(width / 2, maxSize), clamp(height / 2, maxSize)), radius: clamp(radius, maxSize) };
}

// Turns NaN into 0 too.
function clamp(x: number, most: number): number {
  return x > 0 ? Math.min(x, most) : 0;
}

// Puts a coordinate that is within rounding error of a multiple of 1/1024 on it.
function snap(x: number): number {
  const shift = 1.5 * 2 ** 42; // a sum with this has no bit below 1/1024
  const round = x + shift - shift;
  return (x - round) * (x - round) < 2 ** -48 ? round : x;
}
