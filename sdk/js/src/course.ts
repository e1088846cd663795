import type { Vec } from "./motion.js";
import type { Shown } from "./view.js";

/** Gives an entity as a tick will leave it. */
export type Advance = (before: Shown, tick: number) => Shown;

/** A time on the screen's clock, with the tick that prediction shows then. */
export interface Instant {
  time: number;
  playhead: number;
}

const easeMs = 80; // in which a correction shrinks to about a third

/** Where one predicted entity is going, from the last that is known of it. What is on screen follows without a jump. */
export class Course {
  readonly #advance: Advance;
  #tick: number;
  #states: Shown[]; // from #tick on, as far as has been asked for
  #offset = { x: 0, y: 0, time: 0 }; // from the course to the screen

  constructor(tick: number, state: Shown, advance: Advance) {
    this.#tick = tick;
    this.#states = [state];
    this.#advance = advance;
  }

  /** The last that is known of the entity. */
  get start(): Shown {
    return this.#states[0] as Shown;
  }

  restart(tick: number, state: Shown): void {
    this.#tick = tick;
    this.#states = [state];
  }

  /** Forgets what has been worked out, for when the inputs have changed. */
  rethink(): void {
    this.#states.length = 1;
  }

  /** The entity after a tick, if that has been worked out. */
  known(tick: number): Shown | undefined {
    return this.#states[tick - this.#tick];
  }

  /** The entity with the tick in progress already done, so that an act shows at once, and its position on the way. */
  show({ time, playhead }: Instant): Shown {
    const tick = Math.floor(playhead);
    const shown = { ...this.#after(tick + 1) };
    const [from, to] = [positionOf(this.#after(tick)), positionOf(shown)];
    if (from && to) {
      const left = Math.exp(Math.min(this.#offset.time - time, 0) / easeMs);
      const along = (axis: keyof Vec) =>
        from[axis] + (to[axis] - from[axis]) * (playhead - tick) + this.#offset[axis] * left;
      shown.position = { x: along("x"), y: along("y") };
    }
    return shown;
  }

  /** Has the entity be where it was shown at an instant, and ease from there onto its course. With nowhere, it snaps. */
  ease(shown: Vec | undefined, instant: Instant): void {
    this.#offset = { x: 0, y: 0, time: instant.time };
    const now = shown && positionOf(this.show(instant));
    if (now) this.#offset = { x: shown.x - now.x, y: shown.y - now.y, time: instant.time };
  }

  #after(tick: number): Shown {
    const states = this.#states;
    while (this.#tick + states.length <= tick)
      states.push(this.#advance(states.at(-1) as Shown, this.#tick + states.length));
    return states[Math.max(tick - this.#tick, 0)] as Shown;
  }
}

export function positionOf(entity: Shown | undefined): Vec | undefined {
  return entity?.position as Vec | undefined;
}
