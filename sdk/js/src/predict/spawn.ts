import { type EntitySnapshot, type GameEntity, toGameEntity } from "../view/view.js";
import type { Body, Vec } from "./motion.js";
import type { Obstacles } from "./obstacles.js";
import { positionOf, Trajectory } from "./trajectory.js";

const point: Body = { radius: 0, width: 0, height: 0 };

/**
 * An entity that a command is predicted to spawn, such as a bullet. It moves in a straight line
 * until it hits a wall. Once the server's entity arrives it follows that, but stays ahead of the
 * rest of the view, which is where a server with lag compensation has it.
 */
export class PredictedSpawn {
  readonly trajectory: Trajectory;
  /** The id of the server's entity, once that has been seen. */
  id: number | undefined;

  readonly #highestEarlierId: number;
  #velocity: Vec;

  /**
   * `entity` is its state at the start of `tick`, which is the tick of its command.
   * `highestEarlierId` is the highest id that had been in view when the command was given.
   */
  constructor(
    tick: number,
    entity: GameEntity,
    velocity: Vec,
    obstacles: Obstacles,
    highestEarlierId: number,
  ) {
    this.#highestEarlierId = highestEarlierId;
    this.#velocity = velocity;
    this.trajectory = new Trajectory(tick - 1, entity, (before) => {
      const from = positionOf(before);
      if (!from) return before;
      const { x, y, blocked } = obstacles.move(
        before.id,
        from,
        this.#velocity,
        (before.body as Body) ?? point,
      );
      return blocked ? {} : { ...before, position: { x, y } };
    });
  }

  /** Restarts the trajectory from the server's entity. */
  adopt(snapshot: EntitySnapshot, tickRate: number): void {
    // An older entity was spawned before the page was reloaded, by a command of the same number.
    if (snapshot.id <= this.#highestEarlierId) return;
    const entity = toGameEntity(snapshot);
    const position = positionOf(entity);
    const next = positionOf(toGameEntity({ ...snapshot, tick: snapshot.tick + 1 }));
    // An entity's first frame has no velocity, so the predicted one is kept until the second.
    if (this.id && position && next) {
      this.#velocity = { x: (next.x - position.x) * tickRate, y: (next.y - position.y) * tickRate };
    }
    this.id = snapshot.id;
    this.trajectory.restart(snapshot.tick, entity);
  }
}
