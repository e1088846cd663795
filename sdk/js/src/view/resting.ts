import type { Vec } from "../predict/vec.js";
import { deepCopy } from "./component.js";
import type { GameEntity } from "./view.js";

/**
 * The values of an entity that is at rest. A large view is mostly such entities, and each read
 * gives the game its own copy, so this is laid out to be copied quickly.
 */
export type Resting = { name: string; value: unknown; flat: boolean }[];

const isObject = (value: unknown) => typeof value === "object";

export function restingOf({ id: _, ...components }: GameEntity): Resting {
  return Object.entries(components).map(([name, value]) => ({
    name,
    value,
    flat: value?.constructor === Object && !Object.values(value).some(isObject),
  }));
}

export function copyResting(id: number, resting: Resting): GameEntity {
  const entity: GameEntity = { id };
  for (const { name, value, flat } of resting) {
    // Nearly every entity has a position, and code that knows its fields is twice as fast.
    if (name === "position") entity.position = { x: (value as Vec).x, y: (value as Vec).y };
    else entity[name] = flat ? { ...(value as object) } : deepCopy(value);
  }
  return entity;
}
