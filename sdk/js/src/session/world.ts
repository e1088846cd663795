import type { Enter } from "../codec/control.js";
import { FrameDecoder } from "../codec/frames.js";
import { SlotDecoder } from "../codec/slots.js";
import { malformed } from "../error.js";
import type { World } from "../game.js";
import { Obstacles } from "../predict/obstacles.js";
import { Prediction, type StepFunctions } from "../predict/prediction.js";
import { Walls } from "../predict/walls.js";
import { type Change, View } from "../view/view.js";
import type { Handshake } from "./handshake.js";

/**
 * Why `onEnter` was called:
 *
 * - "newWorld": the player is in another world.
 * - "return": the client has reconnected to the same world.
 * - "rollback": the world has gone back to an earlier save.
 */
export type Cause = "newWorld" | "return" | "rollback";

/** The client's copy of a world. Each enter makes one, which is shown from its first frame on. */
export interface ClientWorld {
  /** The number that the server gave this enter. Frames and acts carry it. */
  readonly epoch: number;
  /** The id of the player's entity. */
  readonly self: number;
  readonly info: World;
  readonly rolledBack: boolean;
  readonly frames: FrameDecoder;
  readonly view: View;
  readonly prediction: Prediction;
}

export function createWorld(
  message: Enter,
  { layouts, schema }: Handshake,
  steps: StepFunctions,
  server: URL,
): ClientWorld {
  const { epoch, kind, key, tickRate, self, side = 0, walls, rolledBack = false } = message;
  if (!(tickRate > 0)) malformed("its tick rate is not positive");
  const view = new View(tickRate);
  const obstacles = new Obstacles(view, new Walls(server, walls), tickRate);
  const prediction = new Prediction({
    view,
    obstacles,
    self,
    tickRate,
    inputs: schema.inputs,
    steps,
  });
  const frames = new FrameDecoder(new SlotDecoder(layouts, side));
  return { epoch, self, info: { kind, key, tickRate }, rolledBack, frames, view, prediction };
}

/**
 * Works out why `next` has replaced `old`, and the changes that the game should be told of.
 * `firstChanges` are those of the first frame of `next`, in which every entity is new.
 */
export function switchWorld(
  old: ClientWorld,
  next: ClientWorld,
  firstChanges: Change[],
): [Cause, Change[]] {
  const cause = causeOf(old, next);
  const gone = new Map(old.view.snapshots().map((snapshot) => [snapshot.id, snapshot]));
  // Only after a return does an id still mean the same entity.
  if (cause === "return") {
    for (const change of firstChanges) {
      const id = change.after?.id ?? 0;
      change.before = gone.get(id);
      gone.delete(id);
    }
  }
  const removals = Array.from(gone.values(), (before) => ({ before }));
  return [cause, [...removals, ...firstChanges]];
}

function causeOf(old: ClientWorld, next: ClientWorld): Cause {
  if (next.rolledBack) return "rollback";
  const sameName = old.info.kind === next.info.kind && old.info.key === next.info.key;
  // A world that was closed and made again under the same name counts its ticks from the start.
  return sameName && next.view.tick >= old.view.tick ? "return" : "newWorld";
}
