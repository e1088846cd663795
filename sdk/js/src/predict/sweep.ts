import { add, dot, perp, scale, sub, unit, type Vec, zero } from "./vec.js";
import { contains, gapTo, type Size, sideOf, type WallShape } from "./wall-shape.js";

/**
 * How far a body may sink into a wall before it collides. This lets it slide over the seam between
 * two tiles.
 */
export const slop = 2 ** -16;

/** Rounding alone can make a move along a wall approach it at up to this rate. */
const minApproachRate = 2 ** -46;
/** The longest final step from a near miss to the surface. */
const maxLastStep = 64 * slop;
const maxSteps = 64;
const point: Size = { half: zero, radius: 0 };

/** A collision of a body with a wall shape. */
export interface Hit {
  id: number;
  /** How far the body travels before it has sunk in by the slop. */
  sunkAt: number;
  /** How far the body travels before it just touches. */
  distance: number;
  normal: Vec;
}

/**
 * Finds the first shape that a body hits as it moves `span` along `direction`. The order of the
 * shapes does not matter.
 */
export function sweep(
  centre: Vec,
  body: Size,
  direction: Vec,
  span: number,
  shapes: WallShape[],
): Hit | undefined {
  let first: Hit | undefined;
  const consider = (id: number, sunkAt: number, distance: number, normal: Vec): void => {
    const isEarlier = !first || sunkAt < first.sunkAt || (sunkAt === first.sunkAt && id < first.id);
    if (isEarlier) {
      first = { id, sunkAt, distance: Math.min(Math.max(distance, 0), span), normal };
    }
  };
  for (const shape of shapes) {
    const { id, a, b, ring } = shape;
    if (ring && shape.interior) {
      // A body inside a polygon may move towards the way out, but not deeper in.
      const out = contains(ring, centre) && exitDirection(ring, centre);
      if (out && -dot(out, direction) > minApproachRate) consider(id, 0, 0, out);
      continue;
    }
    // This is Newton's method. Along a straight line the gap to a convex shape is a convex
    // function, so no step can overshoot.
    let travelled = 0;
    let at = centre;
    for (let step = 0; ; step++) {
      const [gap, normal] = gapTo(shape, at, body);
      const rate = -dot(normal, direction);
      const next = travelled + Math.max(0, gap + slop) / rate;
      if (!(rate > minApproachRate && next <= span)) break;
      if (gap <= -slop / 2 || step === maxSteps) {
        const startsInside = ring && sideOf(a, b, centre) < 0 && contains(ring, centre);
        if (!startsInside) {
          consider(id, next, travelled + Math.min(gap / rate, maxLastStep), normal);
        }
        break;
      }
      travelled = next;
      at = add(centre, scale(direction, next));
    }
  }
  return first;
}

/** Returns the direction of the shortest way out of a polygon from a point inside it. */
function exitDirection(ring: readonly Vec[], from: Vec): Vec {
  let depth = Infinity;
  let out = zero;
  ring.forEach((a, i) => {
    const b = ring[(i + 1) % ring.length] as Vec;
    const [gap, normal] = gapTo({ ...point, a, b, ring }, from, point);
    if (gap < depth) {
      depth = gap;
      out = gap < slop ? unit(perp(sub(b, a))) : scale(normal, -1);
    }
  });
  return out;
}
