import { type Door, move, type Shape, type Vec } from "./motion.js";
import { has, showState, type View } from "./view.js";
import type { Walls } from "./walls.js";

/** What stops a predicted body: the map's walls, and the doors as the newest frame has them. */
export class Terrain {
  readonly #view: View;
  readonly #walls: Walls;
  readonly #tickRate: number;
  #doors: (Door & { id: number })[] = [];
  #doorsTick = 0;

  constructor(view: View, walls: Walls, tickRate: number) {
    this.#view = view;
    this.#walls = walls;
    this.#tickRate = tickRate;
  }

  /** Whether the walls around a point have come. Asking has them fetched. */
  known(point: Vec): boolean {
    return this.#walls.near(point);
  }

  move(id: unknown, from: Vec, velocity: Vec, body: Shape | undefined): Vec & { blocked: boolean } {
    const doors = body ? this.#shut().filter((door) => door.id !== id) : [];
    return move(from, velocity, this.#tickRate, body, this.#walls, doors);
  }

  #shut(): (Door & { id: number })[] {
    const view = this.#view;
    if (this.#doorsTick !== view.tick) {
      const walls = view
        .states()
        .filter((state) => has(state, ["wall", "body", "position"]) && !has(state, ["parent"]));
      const doors = walls.map(showState) as unknown as (Door & { id: number; wall: { off: boolean } })[];
      this.#doors = doors.filter(({ wall }) => !wall.off).sort((a, b) => a.id - b.id);
      this.#doorsTick = view.tick;
    }
    return this.#doors;
  }
}
