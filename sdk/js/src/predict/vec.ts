// This file, wall-shape.ts, sweep.ts and motion.ts repeat the Go packages space and motion
// operation for operation, so that their results have the same bits. Change both sides together.
// The tests of both check them against testdata/motion.jsonl.

/** A point or a direction. */
export interface Vec {
  x: number;
  y: number;
}

/** An axis-aligned rectangle, including its border. */
export type Bounds = readonly [min: Vec, max: Vec];

export const vec = (x: number, y: number): Vec => ({ x, y });
export const zero = vec(0, 0);
export const add = (v: Vec, u: Vec): Vec => vec(v.x + u.x, v.y + u.y);
export const sub = (v: Vec, u: Vec): Vec => vec(v.x - u.x, v.y - u.y);
export const scale = (v: Vec, k: number): Vec => vec(v.x * k, v.y * k);
export const divide = (v: Vec, k: number): Vec => vec(v.x / k, v.y / k);
export const dot = (v: Vec, u: Vec): number => v.x * u.x + v.y * u.y;
export const length = (v: Vec): number => Math.sqrt(dot(v, v));
export const abs = (v: Vec): Vec => vec(Math.abs(v.x), Math.abs(v.y));
export const equals = (v: Vec, u: Vec): boolean => v.x === u.x && v.y === u.y;
export const isFiniteVec = (v: Vec): boolean => dot(v, zero) === 0;
export const grow = (v: Vec, by: number): Vec => add(v, vec(by, by));

/** Rotates a vector by a quarter turn, from the Y axis towards the X axis. */
export const perp = (v: Vec): Vec => vec(v.y, -v.x);

/**
 * Returns the vector of length 1 in the direction of `v`, which must be finite and not zero.
 * Dividing by the larger coordinate first keeps the squares from overflowing.
 */
export function unit(v: Vec): Vec {
  const scaled = divide(v, Math.max(Math.abs(v.x), Math.abs(v.y)));
  return divide(scaled, length(scaled));
}

/** Shortens a vector to the length `max` if it is longer. One that is not finite becomes zero. */
export function limit(v: Vec, max: number): Vec {
  if (length(v) <= max) return v;
  if (!isFiniteVec(v)) return zero;
  return dot(unit(v), v) <= max ? v : scale(unit(v), max);
}

/** Returns the bounds of two points, widened by a margin. */
export function boundsAround(a: Vec, b: Vec, margin: Vec): Bounds {
  const [left, right] = a.x > b.x ? [b, a] : [a, b];
  const [top, bottom] = a.y > b.y ? [b, a] : [a, b];
  return [sub(vec(left.x, top.y), margin), add(vec(right.x, bottom.y), margin)];
}

export function overlap(a: Bounds, b: Bounds): boolean {
  return a[0].x <= b[1].x && b[0].x <= a[1].x && a[0].y <= b[1].y && b[0].y <= a[1].y;
}
