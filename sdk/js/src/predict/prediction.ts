import { neutral } from "../codec/neutral.js";
import type { Component } from "../codec/record.js";
import type { Entry } from "../codec/schema.js";
import { equal } from "../equal.js";
import type { Spawn, Types } from "../game.js";
import { callGuarded } from "../signal.js";
import { componentValueAt } from "../view/component.js";
import { type GameEntity, resourceHolder, toGameEntity, type View } from "../view/view.js";
import { type PathEstimate, PredictionClock } from "./clock.js";
import { type Body, steer, type Vec } from "./motion.js";
import type { Obstacles } from "./obstacles.js";
import { PredictedSpawn } from "./spawn.js";
import { type Instant, positionOf, Trajectory } from "./trajectory.js";

/**
 * An input or a command, with its value as the server will decode it and the tick that it is for.
 */
export interface Act {
  tick: number;
  name: string;
  value: unknown;
  /** The command's number, or undefined for an input. */
  command?: number | undefined;
}

/** The public `Turn` without the game's types. */
export interface UntypedTurn {
  inputs: Record<string, unknown>;
  commands: { name: string; value: unknown }[];
  self: GameEntity;
  delta: number;
}

/** Returns a predicted component's value after one tick. */
export type StepFunction = (value: unknown, turn: UntypedTurn) => unknown;

/**
 * The step functions by component. That of `position` runs last, and is undefined if the engine's
 * own motion predicts it.
 */
export type StepFunctions = Map<string, StepFunction | undefined>;

export interface PredictionContext {
  view: View;
  obstacles: Obstacles;
  /** The id of the player's entity. */
  self: number;
  tickRate: number;
  inputs: Entry[];
  steps: StepFunctions;
}

/** The precision of positions in frames. A smaller error does not count as a correction. */
const positionPrecision = 1 / 8;
/** If nothing has been drawn for this long, nobody would see a jump, so none is smoothed. */
const drawingTimeoutMs = 250;
/**
 * An animation frame's time can be slightly before the key press that came ahead of its drawing.
 * Prediction draws at least this long after the last act, so that the act shows.
 */
const minActAgeMs = 4;

/**
 * Runs the player's own entity, and the entities that they spawn, ahead of the server in one world.
 * On each frame it restarts from the server's state and replays the later acts.
 */
export class Prediction {
  readonly #context: PredictionContext;
  readonly #clock = new PredictionClock();
  /** The predicted spawns, by the number of their command. */
  /** The values of the player's components, so that a frame builds only those that changed. */
  readonly #ownValues = new WeakMap<Component, unknown>();
  readonly #spawns = new Map<number, PredictedSpawn>();
  /** The inputs that still hold, followed by the acts for future ticks, in order. */
  #acts: Act[] = [];
  /** The trajectory of the player's entity, or undefined if nothing about it is predicted. */
  #own: Trajectory | undefined;
  /** Whether the entity has what the engine's own motion needs to predict its position. */
  #usesMotion = false;
  /** Whether the nearby walls have been fetched. Until then only frames move the player. */
  #wallsLoaded = false;
  #paused = true;
  #drawnAt = -Infinity;
  #actedAt = -Infinity;

  constructor(context: PredictionContext) {
    this.#context = context;
  }

  /** Whether the player's entity is being predicted. */
  get active(): boolean {
    return !this.#paused && !!this.#own;
  }

  /**
   * Returns the tick that an act sent now is for. It is 0 if nothing is being predicted, which
   * lets the server apply the act when it arrives.
   */
  targetTick(now: number): number {
    if (!this.active) return 0;
    return Math.max(Math.floor(this.#clock.at(now)) + 1, this.#acts.at(-1)?.tick ?? 0);
  }

  addAct(act: Act, now: number): void {
    this.#withoutJump(now, () => {
      // Only an input's last value for a tick counts.
      const replaces = (old: Act) =>
        !act.command && !old.command && old.name === act.name && old.tick >= act.tick;
      this.#acts = this.#acts.filter((old) => !replaces(old));
      this.#acts.push(act);
      this.#own?.invalidate();
    });
    this.#actedAt = now;
  }

  /**
   * Shows an entity that a command will spawn. Its id is negative until the server's entity comes.
   */
  spawn(command: number, { spawn, velocity = { x: 0, y: 0 } }: Spawn<Types>, now: number): void {
    const { self, obstacles, view } = this.#context;
    const entity = { ...spawn, id: -command, origin: { player: self, command } };
    const tick = this.targetTick(now) || Math.floor(this.#clock.at(now)) + 1;
    this.#spawns.set(
      command,
      new PredictedSpawn(tick, entity, velocity, obstacles, view.highestId),
    );
  }

  /** Call this when a command is answered. If its entity has not appeared by now, it never will. */
  settle(command: number): void {
    if (!this.#spawns.get(command)?.id) this.#spawns.delete(command);
  }

  /** Restarts from the frame for `tick`. Reports whether the player's position was mispredicted. */
  onFrame(tick: number, pingSentAt: number | undefined, path: PathEstimate, now: number): boolean {
    const { view, self, steps } = this.#context;
    const clock = view.snapshot(resourceHolder)?.components.get("clock");
    const snapshot = view.snapshot(self);
    // The game's own steps might change the values that they are shown, so they get new ones.
    const cache = [...steps.values()].some(Boolean) ? undefined : this.#ownValues;
    const actual = snapshot && withExactPosition(toGameEntity(snapshot, cache));
    const teleported = !equal(actual?.teleports, this.#own?.start.teleports);
    const corrected = !teleported && this.#mispredicted(tick, actual);

    this.#withoutJump(now, () => {
      this.#paused = !!clock && (componentValueAt(clock, tick) as { paused: boolean }).paused;
      if (pingSentAt !== undefined) this.#clock.addPing(tick, pingSentAt, path.pace);
      if (this.#paused) this.#clock.pause(tick);
      else this.#clock.onFrame(tick, now, path);
      this.#dropOldActs(tick);
      this.#restart(tick, actual);
      this.#matchSpawns();
    });
    if (teleported) this.#own?.easeFrom(undefined, this.#instant(now));
    return corrected;
  }

  /**
   * Puts the predicted values into a list of entities from the view. Predicted spawns are added if
   * `wanted` accepts them.
   */
  overlay(
    entities: GameEntity[],
    wanted: (entity: GameEntity) => boolean,
    frameTime: number,
  ): GameEntity[] {
    const { self, steps } = this.#context;
    this.#drawnAt = Math.max(frameTime, this.#actedAt + minActAgeMs, this.#drawnAt);
    const instant = this.#instant(this.#drawnAt);
    const mine = entities.find(({ id }) => id === self);
    if (mine && this.#own) {
      const ahead = this.#own.at(instant);
      for (const [name, custom] of steps) {
        const isPredicted = custom || this.#usesMotion;
        if (name in mine && isPredicted) mine[name] = structuredClone(ahead[name]);
      }
    }
    if (!this.#spawns.size) return entities;
    const spawns = [...this.#spawns.values()];
    // A spawn that has hit a wall is an empty object, with no id.
    const flying = spawns
      .map(({ trajectory }) => structuredClone(trajectory.at(instant)))
      .filter((predicted) => predicted.id && wanted(predicted));
    return entities
      .filter(({ id }) => !spawns.some((predicted) => predicted.id === id))
      .concat(flying);
  }

  #mispredicted(tick: number, actual: GameEntity | undefined): boolean {
    const expected = positionOf(this.#own?.computedAt(tick));
    const position = positionOf(actual);
    if (!this.#usesMotion || !this.#wallsLoaded || !expected || !position) return false;
    return Math.hypot(expected.x - position.x, expected.y - position.y) > positionPrecision;
  }

  #instant(time: number): Instant {
    return { time, playhead: this.#clock.at(time) };
  }

  /**
   * Makes a change to the trajectories, and has each entity glide onto its new one. The glide
   * starts at the last animation frame that was drawn, so that the next one already shows part of
   * it.
   */
  #withoutJump(now: number, change: () => void): void {
    const drawing = now - this.#drawnAt < drawingTimeoutMs;
    const trajectories = [
      this.#own,
      ...Array.from(this.#spawns.values(), (predicted) => predicted.trajectory),
    ];
    const shown = trajectories.map((trajectory) =>
      drawing ? positionOf(trajectory?.at(this.#instant(this.#drawnAt))) : undefined,
    );
    change();
    for (const [i, trajectory] of trajectories.entries()) {
      trajectory?.easeFrom(shown[i], this.#instant(this.#drawnAt));
    }
  }

  /** Drops the acts that the frame for `tick` includes, except each input's latest value. */
  #dropOldActs(tick: number): void {
    const replaced = (act: Act, i: number) =>
      this.#acts.some(
        (later, j) => j > i && !later.command && later.name === act.name && later.tick <= tick,
      );
    this.#acts = this.#acts.filter(
      (act, i) => act.tick > tick || (!act.command && !replaced(act, i)),
    );
  }

  #restart(tick: number, actual: GameEntity | undefined): void {
    const { steps, inputs, obstacles } = this.#context;
    const steered = steps.has("position") && inputs.some(({ name }) => name === "steer");
    // A game that does not use the package motion may have a `speed` of another shape.
    const max = (actual?.speed as { max?: unknown } | undefined)?.max;
    this.#usesMotion = steered && typeof max === "number" && !!actual?.position && !actual.parent;
    const hasSteps = this.#usesMotion || [...steps.values()].some(Boolean);
    if (!actual || !hasSteps) {
      this.#own = undefined;
      return;
    }
    const at = positionOf(actual);
    this.#wallsLoaded = !at || obstacles.loadedAround(at);
    this.#own ??= new Trajectory(tick, actual, (before, next) => this.#advance(before, next));
    this.#own.restart(tick, actual);
  }

  /** Runs one tick for the player's entity. */
  #advance(before: GameEntity, tick: number): GameEntity {
    if (this.#paused) return before;
    const { steps, inputs, tickRate } = this.#context;
    const self = { ...before };
    const turn: UntypedTurn = { inputs: {}, commands: [], self, delta: 1 / tickRate };
    for (const { name, type } of inputs) turn.inputs[name] = neutral(type);
    for (const act of this.#acts) {
      if (!act.command && act.tick <= tick) turn.inputs[act.name] = act.value;
      else if (act.tick === tick) turn.commands.push(act);
    }
    const run = (name: string, custom: StepFunction | undefined) => {
      if (!custom || !(name in self)) return;
      callGuarded(() => {
        self[name] = custom(structuredClone(self[name]), turn);
      });
    };
    for (const [name, custom] of steps) {
      if (name !== "position") run(name, custom);
    }
    const positionStep = steps.get("position");
    if (positionStep) run("position", positionStep);
    else if (this.#usesMotion && this.#wallsLoaded) self.position = this.#stepPosition(turn);
    return self;
  }

  #stepPosition({ self, inputs }: UntypedTurn): Vec {
    const velocity = steer(inputs.steer as Vec, (self.speed as { max: number }).max);
    const { x, y } = this.#context.obstacles.move(
      self.id,
      self.position as Vec,
      velocity,
      self.body as Body | undefined,
    );
    return { x, y };
  }

  /** Pairs each predicted spawn with the server's entity, and drops those whose entity has gone. */
  #matchSpawns(): void {
    const { view, self, tickRate } = this.#context;
    if (!this.#spawns.size) return;
    for (const snapshot of view.snapshots("origin")) {
      const origin = toGameEntity(snapshot).origin as { player: number; command: number };
      if (origin.player === self) this.#spawns.get(origin.command)?.adopt(snapshot, tickRate);
    }
    for (const [command, { id }] of this.#spawns) {
      if (id && !view.snapshot(id)) this.#spawns.delete(command);
    }
  }
}

/**
 * Replaces `position` with the component `exact`, since a rounded position may be just inside a
 * wall. `exact` has a smaller range, so it is used only if the two agree.
 */
function withExactPosition(entity: GameEntity): GameEntity {
  const rounded = positionOf(entity);
  const exact = entity.exact as Vec | undefined;
  const agree =
    rounded && exact && Math.hypot(rounded.x - exact.x, rounded.y - exact.y) < positionPrecision;
  return agree ? { ...entity, position: exact } : entity;
}
