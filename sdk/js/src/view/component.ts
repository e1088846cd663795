import { assemble, fromNumber } from "../codec/decode.js";
import { type Component, type Leaf, Track } from "../codec/record.js";
import { type Fixed, fromSteps } from "../codec/schema.js";

/** Builds the value of a component as the game sees it. `smooth` gives each smooth leaf's value. */
export function componentValue(
  component: Component,
  smooth: (type: Fixed, index: number) => number,
): unknown {
  let index = -1;
  return assemble(component.layout.type, (type) => {
    index++;
    const leaf = component.leaves[index] as Leaf;
    if (leaf instanceof Track) return smooth(type as Fixed, index);
    return typeof leaf === "number" ? fromNumber(type, leaf) : deepCopy(leaf.value);
  });
}

/** The game gets copies, since it may sort or change a list that the view still needs. */
export function deepCopy<T>(value: T): T {
  if (typeof value !== "object" || !value) return value;
  if (Array.isArray(value)) return value.map(deepCopy) as T;
  const copy = { ...value };
  for (const key in copy) {
    if (typeof copy[key] === "object") copy[key] = deepCopy(copy[key]);
  }
  return copy;
}

/** Returns a component's value at a whole tick, with no interpolation. */
export function componentValueAt(component: Component, tick: number): unknown {
  return componentValue(component, (type, index) => smoothValueAt(component, type, index, tick));
}

/** Returns the value of one smooth leaf at a tick. */
export function smoothValueAt(
  component: Component,
  type: Fixed,
  index: number,
  tick: number,
): number {
  return fromSteps(type, (component.leaves[index] as Track).at(tick) / 128);
}

/** Reports whether a component's value changes from tick to tick without the server sending it. */
export function isMoving(component: Component): boolean {
  return component.leaves.some((leaf) => leaf instanceof Track && (leaf.rate || leaf.accel));
}
