import { Course, type Instant, positionOf } from "./course.js";
import type { Spawn, Types } from "./game.js";
import { Lead, type Path } from "./lead.js";
import { type Shape, steer, type Vec } from "./motion.js";
import { neutral } from "./neutral.js";
import { equal } from "./part.js";
import type { Entry } from "./schema.js";
import { Shot } from "./shot.js";
import { guarded } from "./signal.js";
import type { Terrain } from "./terrain.js";
import { resourceHolder, type Shown, showState, type View } from "./view.js";

/** An input or a command, as the server will read it, with the tick that it is for. */
export interface Act {
  tick: number;
  name: string;
  value: unknown;
  /** A command's number. */
  command?: number | undefined;
}

/** What a step function is told of the tick that it predicts. */
export interface Turn {
  inputs: Record<string, unknown>;
  commands: { name: string; value: unknown }[];
  self: Shown;
  delta: number;
}

/** How a predicted component goes from one tick to the next. */
export type Step = (value: unknown, turn: Turn) => unknown;

/** By component. Position's runs after the others, and is undefined for the engine's own. */
export type Steps = Map<string, Step | undefined>;

export interface Setting {
  view: View;
  terrain: Terrain;
  self: number;
  tickRate: number;
  inputs: Entry[];
  steps: Steps;
}

const step = 1 / 8; // of a position in a frame; a smaller miss is no correction
const drawnMs = 250; // if nothing has been drawn for so long, nobody would see a jump
const showsMs = 4; // a frame's time can be just before the key press that precedes its drawing

/** Runs the player's own entity, and what they spawn, ahead of the server in one world. Each frame starts it afresh. */
export class Prediction {
  readonly #setting: Setting;
  readonly #lead = new Lead();
  readonly #shots = new Map<number, Shot>(); // by command
  #acts: Act[] = []; // in order: those for ticks to come, and before them the inputs that still hold
  #own: Course | undefined;
  #walking = false;
  #mapped = false; // until the walls have come, the player moves only as the frames say
  #paused = true;
  #drawnAt = -Infinity;
  #actedAt = -Infinity;

  constructor(setting: Setting) {
    this.#setting = setting;
  }

  get active(): boolean {
    return !this.#paused && !!this.#own;
  }

  /** The tick that an act sent now is for, or 0 if nothing is predicted and it may be taken when it comes. */
  stamp(now: number): number {
    if (!this.active) return 0;
    return Math.max(Math.floor(this.#lead.at(now)) + 1, this.#acts.at(-1)?.tick ?? 0);
  }

  act(act: Act, now: number): void {
    this.#smoothly(now, () => {
      // Only the last value for a tick counts.
      this.#acts = this.#acts.filter(
        (old) => act.command || old.command || old.name !== act.name || old.tick < act.tick,
      );
      this.#acts.push(act);
      this.#own?.rethink();
    });
    this.#actedAt = now;
  }

  spawn(command: number, { spawn, velocity = { x: 0, y: 0 } }: Spawn<Types>, now: number): void {
    const { self, terrain, view } = this.#setting;
    let newest = 0;
    for (const { id } of view.states()) newest = Math.max(newest, id);
    const entity = { ...spawn, id: -command, origin: { player: self, command } };
    this.#shots.set(
      command,
      new Shot(this.stamp(now) || Math.floor(this.#lead.at(now)) + 1, entity, velocity, terrain, newest),
    );
  }

  /** Says that a command's effects are in view, so what it has not spawned by now it never will. */
  settle(command: number): void {
    if (!this.#shots.get(command)?.id) this.#shots.delete(command);
  }

  /** Follows a frame, and reports whether the player was not where they had been predicted to be. */
  arrive(tick: number, probedAt: number | undefined, path: Path, now: number): boolean {
    const { view, self } = this.#setting;
    const [holder, state] = [view.state(resourceHolder), view.state(self)];
    const truth = state && exactly(showState(state));
    const expected = this.#own?.known(tick);
    const jumped = !equal(truth?.teleports, this.#own?.start.teleports);
    const [a, b] = [positionOf(expected), positionOf(truth)];
    const corrected = this.#walking && this.#mapped && !jumped && !!a && !!b && Math.hypot(a.x - b.x, a.y - b.y) > step;

    this.#smoothly(now, () => {
      this.#paused = !!(holder && (showState(holder).clock as { paused: boolean } | undefined)?.paused);
      if (probedAt !== undefined) this.#lead.note(tick, probedAt, path.pace);
      if (this.#paused) this.#lead.pause(tick);
      else this.#lead.arrive(tick, now, path);
      this.#forget(tick);
      this.#restart(tick, truth);
      this.#followShots();
    });
    if (jumped) this.#own?.ease(undefined, this.#instant(now));
    return corrected;
  }

  /** Returns the entities of a view with the predicted ones put in. */
  overlay(entities: Shown[], wanted: (entity: Shown) => boolean, frameTime: number): Shown[] {
    const { self, steps } = this.#setting;
    this.#drawnAt = Math.max(frameTime, this.#actedAt + showsMs, this.#drawnAt);
    const instant = this.#instant(this.#drawnAt);
    const mine = entities.find(({ id }) => id === self);
    if (mine && this.#own) {
      const ahead = this.#own.show(instant);
      for (const [name, custom] of steps) {
        if (name in mine && (custom || this.#walking)) mine[name] = structuredClone(ahead[name]);
      }
    }
    if (!this.#shots.size) return entities;
    const shots = [...this.#shots.values()];
    const flying = shots
      .map(({ course }) => structuredClone(course.show(instant)))
      .filter((shot) => shot.id && wanted(shot));
    return entities.filter(({ id }) => !shots.some((shot) => shot.id === id)).concat(flying);
  }

  #instant(time: number): Instant {
    return { time, playhead: this.#lead.at(time) };
  }

  // A change takes over from the last frame that was drawn, so the next one shows all that it can of it.
  #smoothly(now: number, change: () => void): void {
    const drawing = now - this.#drawnAt < drawnMs;
    const courses = [this.#own, ...Array.from(this.#shots.values(), (shot) => shot.course)];
    const shown = courses.map((course) =>
      drawing ? positionOf(course?.show(this.#instant(this.#drawnAt))) : undefined,
    );
    change();
    for (const [i, course] of courses.entries()) course?.ease(shown[i], this.#instant(this.#drawnAt));
  }

  #forget(tick: number): void {
    const replaced = (act: Act, i: number) =>
      this.#acts.some((later, j) => j > i && !later.command && later.name === act.name && later.tick <= tick);
    this.#acts = this.#acts.filter((act, i) => act.tick > tick || (!act.command && !replaced(act, i)));
  }

  #restart(tick: number, truth: Shown | undefined): void {
    const { steps, inputs, terrain } = this.#setting;
    const steered = steps.has("position") && inputs.some(({ name }) => name === "steer");
    const max = (truth?.speed as { max?: unknown } | undefined)?.max; // without motion, a game may have its own speed
    this.#walking = steered && typeof max === "number" && !!truth?.position && !truth.parent;
    if (!truth || !(this.#walking || [...steps.values()].some(Boolean))) {
      this.#own = undefined;
      return;
    }
    const at = positionOf(truth);
    this.#mapped = !at || terrain.known(at);
    this.#own ??= new Course(tick, truth, (before, next) => this.#advance(before, next));
    this.#own.restart(tick, truth);
  }

  #advance(before: Shown, tick: number): Shown {
    if (this.#paused) return before;
    const { steps, inputs, tickRate } = this.#setting;
    const self = { ...before };
    const turn: Turn = { inputs: {}, commands: [], self, delta: 1 / tickRate };
    for (const { name, type } of inputs) turn.inputs[name] = neutral(type);
    for (const act of this.#acts) {
      if (!act.command && act.tick <= tick) turn.inputs[act.name] = act.value;
      else if (act.tick === tick) turn.commands.push(act);
    }
    const run = (name: string, custom: Step | undefined) => {
      if (custom && name in self) guarded(() => (self[name] = custom(structuredClone(self[name]), turn)));
    };
    for (const [name, custom] of steps) if (name !== "position") run(name, custom);
    if (steps.get("position")) run("position", steps.get("position"));
    else if (this.#walking && this.#mapped) self.position = this.#walk(turn);
    return self;
  }

  #walk({ self, inputs }: Turn): Vec {
    const velocity = steer(inputs.steer as Vec, (self.speed as { max: number }).max);
    const { x, y } = this.#setting.terrain.move(
      self.id,
      self.position as Vec,
      velocity,
      self.body as Shape | undefined,
    );
    return { x, y };
  }

  #followShots(): void {
    const { view, self, tickRate } = this.#setting;
    if (!this.#shots.size) return;
    for (const state of view.states()) {
      const origin = state.parts.has("origin") && (showState(state).origin as { player: number; command: number });
      if (origin && origin.player === self) this.#shots.get(origin.command)?.follow(state, tickRate);
    }
    for (const [command, { id }] of this.#shots) if (id && !view.state(id)) this.#shots.delete(command);
  }
}

/** A frame's position is rounded, and may be just inside a wall. The exact one cannot reach as far from the origin. */
function exactly(entity: Shown): Shown {
  const [rough, exact] = [positionOf(entity), entity.exact as Vec | undefined];
  return rough && exact && Math.hypot(rough.x - exact.x, rough.y - exact.y) < step
    ? { ...entity, position: exact }
    : entity;
}
