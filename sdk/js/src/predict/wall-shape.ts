import {
  abs,
  add,
  type Bounds,
  boundsAround,
  divide,
  dot,
  grow,
  length,
  perp,
  scale,
  sub,
  type Vec,
  vec,
} from "./vec.js";

/** The size of a box with rounded corners. */
export interface Size {
  /** Half of the width and height, not counting the radius. */
  half: Vec;
  radius: number;
}

/** The shape that a rounded box covers as it moves along the line from `a` to `b`. */
export interface Stroke extends Size {
  a: Vec;
  b: Vec;
  /**
   * If the stroke is an edge of a polygon, these are the polygon's corners. They are ordered so
   * that the `perp` of each edge points outwards.
   */
  ring?: readonly Vec[] | undefined;
}

/** The convex shape that all walls are built from. Go and the JSON call it a piece. */
export interface WallShape extends Stroke {
  /** If a body meets two shapes at once, the one with the lower id counts. */
  id: number;
  bounds: Bounds;
  /** Whether this stands for the inside of `ring`. If so, `a` and `b` are corners of its bounds. */
  interior: boolean;
}

export function wallShape(id: number, stroke: Stroke, interior = false): WallShape {
  return {
    ...stroke,
    id,
    interior,
    bounds: boundsAround(stroke.a, stroke.b, grow(stroke.half, stroke.radius)),
  };
}

/** Returns a positive number if `p` is on the outer side of the edge from `a` to `b`. */
export const sideOf = (a: Vec, b: Vec, p: Vec): number => dot(perp(sub(b, a)), sub(p, a));

/**
 * Returns the distance from a stroke to a body, which is negative if they overlap, and the
 * direction in which it grows fastest. It is the largest separation along the candidate axes.
 */
export function gapTo(stroke: Stroke, centre: Vec, body: Size): [gap: number, normal: Vec] {
  const a = sub(centre, stroke.a);
  const b = sub(centre, stroke.b);
  const half = add(body.half, stroke.half);
  const [min, max] = boundsAround(a, b, half);

  let gap = min.x;
  let normal = vec(1, 0);
  const consider = (separation: number, direction: Vec, winsTie = false): void => {
    if (separation > gap || (winsTie && separation === gap)) {
      gap = separation;
      normal = direction;
    }
  };
  // The first candidates are the axes of the box.
  consider(-max.x, vec(-1, 0));
  consider(min.y, vec(0, 1));
  consider(-max.y, vec(0, -1));

  // The next is the normal of the line, if that has any length.
  if (stroke.a.x !== stroke.b.x || stroke.a.y !== stroke.b.y) {
    const across = perp(sub(stroke.b, stroke.a));
    const n = scale(
      divide(across, length(across)),
      sideOf(stroke.a, stroke.b, centre) < 0 ? -1 : 1,
    );
    consider(dot(n, a) - dot(abs(n), half), n, !!stroke.ring);
  }
  // The last are the directions from the nearest corner at each end.
  for (const end of [a, b]) {
    const out = sub(abs(end), half);
    if (out.x > 0 && out.y > 0) {
      const n = divide(vec(out.x * Math.sign(end.x), out.y * Math.sign(end.y)), length(out));
      const separation = Math.min(dot(n, a), dot(n, b)) - dot(abs(n), half);
      if (separation < Infinity) consider(separation, n);
    }
  }
  return [gap - (body.radius + stroke.radius), normal];
}

/** Reports whether `p` is inside a polygon, by counting the edges that a ray from it crosses. */
export function contains(ring: readonly Vec[], p: Vec): boolean {
  let inside = false;
  let a = ring.at(-1) as Vec;
  for (const b of ring) {
    const spansRay = a.y > p.y !== b.y > p.y;
    if (spansRay && sideOf(a, b, p) > 0 === b.y > a.y) inside = !inside;
    a = b;
  }
  return inside;
}
