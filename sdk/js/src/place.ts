import type { Enter } from "./control.js";
import { malformed } from "./error.js";
import { Frames } from "./frames.js";
import type { World } from "./game.js";
import { Prediction, type Steps } from "./prediction.js";
import type { Seat } from "./seat.js";
import { Slots } from "./slots.js";
import { Terrain } from "./terrain.js";
import { type Change, View } from "./view.js";
import { Walls } from "./walls.js";

/** Why the view has started afresh: the player is in another world, is back in the same one, or it has gone back. */
export type Cause = "newWorld" | "return" | "rollback";

/** What an enter brings. It lasts until the next one has had a frame. */
export interface Place {
  readonly epoch: number;
  readonly self: number;
  readonly world: World;
  readonly rolledBack: boolean;
  readonly frames: Frames;
  readonly view: View;
  readonly prediction: Prediction;
}

export function enter(message: Enter, { layouts, schema }: Seat, steps: Steps, server: URL): Place {
  const { epoch, kind, key, tickRate, self, side = 0, walls, rolledBack = false } = message;
  if (!(tickRate > 0)) malformed("its tick rate is not positive");
  const view = new View(tickRate);
  const terrain = new Terrain(view, new Walls(server, walls), tickRate);
  const prediction = new Prediction({ view, terrain, self, tickRate, inputs: schema.inputs, steps });
  const frames = new Frames(new Slots(layouts, side));
  return { epoch, self, world: { kind, key, tickRate }, rolledBack, frames, view, prediction };
}

/** Says how one place took over from another, given the changes of its first frame, and what that did to the view. */
export function succeed(old: Place, next: Place, first: Change[]): [Cause, Change[]] {
  // A world that has closed and been made anew under the same name counts its ticks from the start.
  const same = old.world.kind === next.world.kind && old.world.key === next.world.key;
  const cause = next.rolledBack ? "rollback" : same && next.view.tick >= old.view.tick ? "return" : "newWorld";

  // Only after a return does an id still mean the same entity.
  const gone = new Map(old.view.states().map((state) => [state.id, state]));
  for (const change of cause === "return" ? first : []) {
    const id = change.after?.id ?? 0;
    change.before = gone.get(id);
    gone.delete(id);
  }
  return [cause, [...Array.from(gone.values(), (before) => ({ before })), ...first]];
}
