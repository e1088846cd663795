import type { GameEntity } from "../view/view.js";
import type { Vec } from "./motion.js";

/** Returns an entity as it will be after `tick`, given how it was before. */
export type Advance = (before: GameEntity, tick: number) => GameEntity;

/** A time on the page's clock, and the fractional tick that prediction shows at that time. */
export interface Instant {
  time: number;
  playhead: number;
}

/** The time in which a correction shrinks to about a third. */
const easeMs = 80;

/**
 * The future of one predicted entity, computed tick by tick from its last known state. When that
 * future changes, the position on screen moves to it smoothly.
 */
export class Trajectory {
  readonly #advance: Advance;
  #startTick: number;
  /** The entity after each tick from #startTick on. Later ticks are computed on demand. */
  #states: GameEntity[];
  /** How far the drawn position was from the trajectory at `time`. It decays from then on. */
  #offset = { x: 0, y: 0, time: 0 };

  constructor(tick: number, state: GameEntity, advance: Advance) {
    this.#startTick = tick;
    this.#states = [state];
    this.#advance = advance;
  }

  /** The last known state of the entity. */
  get start(): GameEntity {
    return this.#states[0] as GameEntity;
  }

  restart(tick: number, state: GameEntity): void {
    this.#startTick = tick;
    this.#states = [state];
  }

  /** Discards the computed states. Call it when the inputs have changed. */
  invalidate(): void {
    this.#states.length = 1;
  }

  /** Returns the entity after a tick, or undefined if that has not been computed. */
  computedAt(tick: number): GameEntity | undefined {
    return this.#states[tick - this.#startTick];
  }

  /**
   * Returns the entity to draw. Its components are those at the end of the tick in progress, so
   * that an act shows at once. Only its position is interpolated within that tick.
   */
  at({ time, playhead }: Instant): GameEntity {
    const tick = Math.floor(playhead);
    const shown = { ...this.#stateAfter(tick + 1) };
    const from = positionOf(this.#stateAfter(tick));
    const to = positionOf(shown);
    if (from && to) {
      const remaining = Math.exp(Math.min(this.#offset.time - time, 0) / easeMs);
      const coordinate = (axis: keyof Vec) =>
        from[axis] + (to[axis] - from[axis]) * (playhead - tick) + this.#offset[axis] * remaining;
      shown.position = { x: coordinate("x"), y: coordinate("y") };
    }
    return shown;
  }

  /**
   * Makes the entity start from the position `shown` at an instant, and glide from there onto its
   * trajectory. If `shown` is undefined, the entity snaps to the trajectory.
   */
  easeFrom(shown: Vec | undefined, instant: Instant): void {
    this.#offset = { x: 0, y: 0, time: instant.time };
    const target = shown && positionOf(this.at(instant));
    if (target) {
      this.#offset = { x: shown.x - target.x, y: shown.y - target.y, time: instant.time };
    }
  }

  #stateAfter(tick: number): GameEntity {
    const states = this.#states;
    while (this.#startTick + states.length <= tick) {
      states.push(this.#advance(states.at(-1) as GameEntity, this.#startTick + states.length));
    }
    return states[Math.max(tick - this.#startTick, 0)] as GameEntity;
  }
}

export function positionOf(entity: GameEntity | undefined): Vec | undefined {
  return entity?.position as Vec | undefined;
}
