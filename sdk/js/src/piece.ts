import { abs, add, around, type Bounds, dot, grow, length, over, perp, scale, sub, type Vec, vec } from "./vec.js";

/** The size of a box with round corners. */
export interface Size {
  half: Vec;
  radius: number;
}

/** A line with a thickness. One that has a ring is an edge of that polygon. */
export interface Stroke extends Size {
  a: Vec;
  b: Vec;
  /** A polygon's corners, wound so that the perp of each edge points outwards. */
  ring?: readonly Vec[] | undefined;
}

/** The one convex shape of which all walls are made. */
export interface Piece extends Stroke {
  /** The lowest wins a tie. */
  id: number;
  bounds: Bounds;
  /** It is the inside of its ring, and a and b are the corners of its bounds. */
  interior: boolean;
}

export function piece(id: number, stroke: Stroke, interior = false): Piece {
  return { ...stroke, id, interior, bounds: around(stroke.a, stroke.b, grow(stroke.half, stroke.radius)) };
}

/** Positive if p is on the outer side of the edge from a to b. */
export const side = (a: Vec, b: Vec, p: Vec): number => dot(perp(sub(b, a)), sub(p, a));

/** The distance from a stroke to a body, negative if they overlap, and the direction in which it grows fastest. */
export function gapTo(stroke: Stroke, centre: Vec, body: Size): [gap: number, normal: Vec] {
  const a = sub(centre, stroke.a);
  const b = sub(centre, stroke.b);
  const half = add(body.half, stroke.half);
  const [least, greatest] = around(a, b, half);

  let gap = least.x;
  let normal = vec(1, 0);
  const consider = (separation: number, direction: Vec, winsTie = false): void => {
    if (separation > gap || (winsTie && separation === gap)) [gap, normal] = [separation, direction];
  };
  consider(-greatest.x, vec(-1, 0));
  consider(least.y, vec(0, 1));
  consider(-greatest.y, vec(0, -1));

  if (stroke.a.x !== stroke.b.x || stroke.a.y !== stroke.b.y) {
    const across = perp(sub(stroke.b, stroke.a));
    const n = scale(over(across, length(across)), side(stroke.a, stroke.b, centre) < 0 ? -1 : 1);
    consider(dot(n, a) - dot(abs(n), half), n, !!stroke.ring);
  }
  for (const end of [a, b]) {
    const out = sub(abs(end), half);
    if (out.x > 0 && out.y > 0) {
      const n = over(vec(out.x * Math.sign(end.x), out.y * Math.sign(end.y)), length(out));
      const separation = Math.min(dot(n, a), dot(n, b)) - dot(abs(n), half);
      if (separation < Infinity) consider(separation, n);
    }
  }
  return [gap - (body.radius + stroke.radius), normal];
}

/** Counts the edges that pass on one side of p. */
export function contains(ring: readonly Vec[], p: Vec): boolean {
  let inside = false;
  let a = ring.at(-1) as Vec;
  for (const b of ring) {
    if (a.y > p.y !== b.y > p.y && side(a, b, p) > 0 === b.y > a.y) inside = !inside;
    a = b;
  }
  return inside;
}
