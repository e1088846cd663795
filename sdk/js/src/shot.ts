import { Course, positionOf } from "./course.js";
import type { Shape, Vec } from "./motion.js";
import type { Terrain } from "./terrain.js";
import { type Shown, type State, showState } from "./view.js";

const point: Shape = { radius: 0, width: 0, height: 0 };

/**
 * A predicted spawn. It flies straight until a wall ends it. Once the server's entity has come it follows that, still
 * ahead of the rest of the view, which is where a lag-compensated server has it.
 */
export class Shot {
  readonly course: Course;
  /** The id of the server's entity, once that has been seen. */
  id: number | undefined;

  readonly #newest: number;
  #velocity: Vec;

  /** `entity` is as the command's tick begins, and `newest` is the highest id in view before it. */
  constructor(tick: number, entity: Shown, velocity: Vec, terrain: Terrain, newest: number) {
    this.#newest = newest;
    this.#velocity = velocity;
    this.course = new Course(tick - 1, entity, (before) => {
      const from = positionOf(before);
      if (!from) return before;
      const { x, y, blocked } = terrain.move(before.id, from, this.#velocity, (before.body as Shape) ?? point);
      return blocked ? {} : { ...before, position: { x, y } };
    });
  }

  follow(state: State, tickRate: number): void {
    if (state.id <= this.#newest) return; // of an earlier page, whose commands had the same numbers
    const entity = showState(state);
    const [now, next] = [positionOf(entity), positionOf(showState({ ...state, tick: state.tick + 1 }))];
    // In its first frame an entity has no rate yet.
    if (this.id && now && next) this.#velocity = { x: (next.x - now.x) * tickRate, y: (next.y - now.y) * tickRate };
    this.id = state.id;
    this.course.restart(state.tick, entity);
  }
}
