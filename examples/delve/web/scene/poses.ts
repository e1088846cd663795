import type { Delve, Point } from "../delve";
import type { Components } from "../game.gen";

/** How somebody looks just now, beyond what the server says. Times are the page's. */
export interface Posture {
  last: Point;
  /** The way that they last went or attacked. */
  angle: number;
  facing: 1 | -1;
  movedAt: number;
  hurtAt: number;
  move?: Components["pose"]["move"];
  moveAt: number;
}

/** Keeps each actor's posture from frame to frame. */
export class Poses {
  readonly #all = new Map<number, Posture>();

  constructor(client: Delve) {
    const strike = ({ id, pose }: { id: number; pose: Components["pose"] }) => {
      // The player's own moves are shown as they are made, without waiting for the server.
      if (id !== client.self && client.time - pose.at < 500) this.begin(id, pose.move, pose.angle);
    };
    client.onAdd("pose", strike);
    client.onChange("pose", strike);
    client.onChange("health", ({ id, health }, before) => {
      if (health.hp < before.health.hp) this.of(id).hurtAt = performance.now();
    });
    client.onRemove("position", ({ id }) => this.#all.delete(id));
  }

  of(id: number): Posture {
    const long = Number.NEGATIVE_INFINITY;
    const posture = this.#all.get(id) ?? {
      last: { x: Number.NaN, y: 0 },
      angle: 0,
      facing: 1,
      movedAt: long,
      hurtAt: long,
      moveAt: long,
    };
    this.#all.set(id, posture);
    return posture;
  }

  begin(id: number, move: Components["pose"]["move"], angle: number): void {
    Object.assign(this.of(id), { move, angle, moveAt: performance.now(), facing: Math.cos(angle) < 0 ? -1 : 1 });
  }

  /** Notes where somebody is drawn, and turns them the way they go, unless they are attacking. */
  walk(id: number, at: Point, now: number): Posture {
    const posture = this.of(id);
    const [dx, dy] = [at.x - posture.last.x, at.y - posture.last.y];
    posture.last = at;
    if (!(Math.hypot(dx, dy) > 0.15)) return posture;
    posture.movedAt = now;
    if (now - posture.moveAt < 400) return posture;
    posture.angle = Math.atan2(dy, dx);
    if (Math.abs(dx) > 0.1) posture.facing = dx < 0 ? -1 : 1;
    return posture;
  }
}
