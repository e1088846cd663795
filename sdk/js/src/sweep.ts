import { contains, gapTo, type Piece, type Size, side } from "./piece.js";
import { add, dot, perp, scale, sub, unit, type Vec, zero } from "./vec.js";

/** How far a body may sink into a wall before the wall counts, which lets it pass the seam between two tiles. */
export const slop = 2 ** -16;

const parallel = 2 ** -46; // the rate of approach that rounding alone can give to a move along a wall
const maxLead = 64 * slop; // the longest last step from a near miss to the surface
const maxSteps = 64;
const point: Size = { half: zero, radius: 0 };

/** Where a body meets a piece. */
export interface Hit {
  id: number;
  /** How far the body goes before it has sunk in by the slop. */
  reached: number;
  /** How far it goes before it just touches. */
  distance: number;
  normal: Vec;
}

/** Finds the first piece that a body meets on a straight way. The order of the pieces does not matter. */
export function sweep(centre: Vec, body: Size, direction: Vec, span: number, pieces: Piece[]): Hit | undefined {
  let first: Hit | undefined;
  const offer = (id: number, reached: number, distance: number, normal: Vec): void => {
    if (!first || reached < first.reached || (reached === first.reached && id < first.id)) {
      first = { id, reached, distance: Math.min(Math.max(distance, 0), span), normal };
    }
  };
  for (const piece of pieces) {
    const { id, a, b, ring } = piece;
    if (ring && piece.interior) {
      const out = contains(ring, centre) && exit(ring, centre);
      if (out && -dot(out, direction) > parallel) offer(id, 0, 0, out);
      continue;
    }
    // Newton's method. The gap to a convex piece is convex along a straight way, so no step can overshoot.
    for (let step = 0, gone = 0, at = centre; ; step++) {
      const [gap, normal] = gapTo(piece, at, body);
      const rate = -dot(normal, direction);
      const next = gone + Math.max(0, gap + slop) / rate;
      if (!(rate > parallel && next <= span)) break;
      if (gap <= -slop / 2 || step === maxSteps) {
        const letsOut = ring && side(a, b, centre) < 0 && contains(ring, centre);
        if (!letsOut) offer(id, next, gone + Math.min(gap / rate, maxLead), normal);
        break;
      }
      gone = next;
      at = add(centre, scale(direction, next));
    }
  }
  return first;
}

// The direction of the shortest way out from a point inside a polygon.
function exit(ring: readonly Vec[], from: Vec): Vec {
  let depth = Infinity;
  let out = zero;
  ring.forEach((a, i) => {
    const b = ring[(i + 1) % ring.length] as Vec;
    const [gap, normal] = gapTo({ ...point, a, b, ring }, from, point);
    if (gap < depth) [depth, out] = [gap, gap < slop ? unit(perp(sub(b, a))) : scale(normal, -1)];
  });
  return out;
}
