import { has, toGameEntity, type View } from "../view/view.js";
import { type Body, type Door, move, type Vec } from "./motion.js";
import type { Walls } from "./walls.js";

/** Everything that blocks a predicted body: the map's walls, and the doors of the newest frame. */
export class Obstacles {
  readonly #view: View;
  readonly #walls: Walls;
  readonly #tickRate: number;
  /** The closed doors as of #doorsTick, in order of id. */
  #doors: (Door & { id: number })[] = [];
  #doorsTick = 0;

  constructor(view: View, walls: Walls, tickRate: number) {
    this.#view = view;
    this.#walls = walls;
    this.#tickRate = tickRate;
  }

  /** Reports whether the walls around a point have been fetched, and fetches them if not. */
  loadedAround(point: Vec): boolean {
    return this.#walls.near(point);
  }

  /** Moves the entity `id` for one tick. An entity with no body is never blocked. */
  move(id: unknown, from: Vec, velocity: Vec, body: Body | undefined): Vec & { blocked: boolean } {
    const doors = body ? this.#closedDoors().filter((door) => door.id !== id) : [];
    return move(from, velocity, this.#tickRate, body, this.#walls, doors);
  }

  #closedDoors(): (Door & { id: number })[] {
    const view = this.#view;
    if (this.#doorsTick !== view.tick) {
      const walls = view
        .snapshots("wall", "body", "position")
        .filter((snapshot) => !has(snapshot, ["parent"]));
      const doors = walls.map((wall) => toGameEntity(wall)) as unknown as (Door & {
        id: number;
        wall: { off: boolean };
      })[];
      this.#doors = doors.filter(({ wall }) => !wall.off).sort((a, b) => a.id - b.id);
      this.#doorsTick = view.tick;
    }
    return this.#doors;
  }
}
