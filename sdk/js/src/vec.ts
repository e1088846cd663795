// This file, piece.ts, sweep.ts and motion.ts repeat Go's packages space and motion operation for operation, so that
// the results have the same bits. Change neither side alone: testdata/motion.jsonl holds them together.

/** A point or a direction. */
export interface Vec {
  x: number;
  y: number;
}

/** A rectangle along the axes, its border included. */
export type Bounds = readonly [least: Vec, greatest: Vec];

export const vec = (x: number, y: number): Vec => ({ x, y });
export const zero = vec(0, 0);
export const add = (v: Vec, u: Vec): Vec => vec(v.x + u.x, v.y + u.y);
export const sub = (v: Vec, u: Vec): Vec => vec(v.x - u.x, v.y - u.y);
export const scale = (v: Vec, k: number): Vec => vec(v.x * k, v.y * k);
export const over = (v: Vec, k: number): Vec => vec(v.x / k, v.y / k);
export const dot = (v: Vec, u: Vec): number => v.x * u.x + v.y * u.y;
export const length = (v: Vec): number => Math.sqrt(dot(v, v));
export const abs = (v: Vec): Vec => vec(Math.abs(v.x), Math.abs(v.y));
export const same = (v: Vec, u: Vec): boolean => v.x === u.x && v.y === u.y;
export const finite = (v: Vec): boolean => dot(v, zero) === 0;
export const grow = (v: Vec, by: number): Vec => add(v, vec(by, by));

/** Turns a vector a quarter from the Y axis towards the X axis. */
export const perp = (v: Vec): Vec => vec(v.y, -v.x);

/** Takes a finite vector that is not zero. Dividing by the larger side first keeps the squares in range. */
export function unit(v: Vec): Vec {
  const tame = over(v, Math.max(Math.abs(v.x), Math.abs(v.y)));
  return over(tame, length(tame));
}

/** Cuts a vector to a length if it is longer. One that is not finite becomes zero. */
export function limit(v: Vec, most: number): Vec {
  if (length(v) <= most) return v;
  if (!finite(v)) return zero;
  return dot(unit(v), v) <= most ? v : scale(unit(v), most);
}

/** The bounds of two points, widened by a margin. */
export function around(a: Vec, b: Vec, margin: Vec): Bounds {
  const [left, right] = a.x > b.x ? [b, a] : [a, b];
  const [top, bottom] = a.y > b.y ? [b, a] : [a, b];
  return [sub(vec(left.x, top.y), margin), add(vec(right.x, bottom.y), margin)];
}

export function overlap(a: Bounds, b: Bounds): boolean {
  return a[0].x <= b[1].x && b[0].x <= a[1].x && a[0].y <= b[1].y && b[0].y <= a[1].y;
}
