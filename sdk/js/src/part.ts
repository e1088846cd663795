import { assemble, fromNumber } from "./decode.js";
import { type Leaf, type Part, Track } from "./record.js";
import { type Fixed, fromSteps } from "./schema.js";

/** Returns a component as the game sees it, asking `smooth` for the value of each smooth leaf. */
export function show(part: Part, smooth: (type: Fixed, index: number) => number): unknown {
  let index = -1;
  return assemble(part.layout.type, (type) => {
    const leaf = part.leaves[++index] as Leaf;
    if (leaf instanceof Track) return smooth(type as Fixed, index);
    return typeof leaf === "number" ? fromNumber(type, leaf) : copy(leaf.value);
  });
}

// The game may sort or change a list that it was given, and the view's own must stay as it is.
function copy(value: unknown): unknown {
  if (typeof value !== "object" || !value) return value;
  if (Array.isArray(value)) return value.map(copy);
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, copy(field)]));
}

/** Returns a component as it was in the update for `tick`. */
export function showAt(part: Part, tick: number): unknown {
  return show(part, (type, index) => trackAt(part, type, index, tick));
}

export function trackAt(part: Part, type: Fixed, index: number, tick: number): number {
  return fromSteps(type, (part.leaves[index] as Track).at(tick) / 128);
}

/** Whether a part's value changes from tick to tick with no word from the server. */
export function moves(part: Part): boolean {
  return part.leaves.some((leaf) => leaf instanceof Track && leaf.rate !== 0);
}

/** Compares two values of the same type, all the way down. */
export function equal(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return false;
  const entries = Object.entries(a);
  return (
    entries.length === Object.keys(b).length &&
    entries.every(([key, value]) => equal(value, (b as Record<string, unknown>)[key]))
  );
}
