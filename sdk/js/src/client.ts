import { find } from "./codec/schema.js";
import type { OrreryError } from "./error.js";
import type { Entity, Name, Spawn, Turn, Types, World } from "./game.js";
import type { StepFunction } from "./predict/prediction.js";
import type { ConnectionState, Session } from "./session/session.js";
import type { Network } from "./session/stats.js";
import type { Cause } from "./session/world.js";
import { callGuarded, type Unsubscribe } from "./signal.js";
import type { Moment } from "./view/timeline.js";
import {
  componentChanged,
  type EntitySnapshot,
  type GameEntity,
  has,
  toGameEntity,
} from "./view/view.js";

/** What a client needs from the code that runs its session. Times are milliseconds on one clock. */
export interface Driver {
  now(): number;
  /**
   * The time of the current animation frame. It stays the same until that is drawn, so that all
   * reads of the view agree.
   */
  frameTime(): number;
  /** Tells the driver that the session may need polling sooner than it had planned. */
  wake(): void;
}

/** The argument of an `onEnter` callback. */
export interface Entrance {
  readonly cause: Cause;
}

/** The built-in resource `clock`. `since` and `elapsed` are in ticks. */
interface ClockResource {
  paused: boolean;
  since: number;
  elapsed: number;
}

/** A player's connection to a game. Call `connect` to get one. */
export class Client<T extends Types> {
  readonly #session: Session;
  readonly #driver: Driver;

  /** @internal */
  constructor(session: Session, driver: Driver) {
    this.#session = session;
    this.#driver = driver;
  }

  /** The player's id. */
  get player(): string {
    return this.#session.handshake.player;
  }

  /** The secret that lets a guest return to their character. See `Options.token`. */
  get token(): string {
    return this.#session.handshake.token;
  }

  /** The id of the player's entity. It may change at `onEnter`. */
  get self(): number {
    return this.#session.world.self;
  }

  /** The world on screen. It may change at `onEnter`. */
  get world(): World {
    return this.#session.world.info;
  }

  /** The tick of the newest update. It may decrease at `onEnter`. */
  get tick(): number {
    return this.#session.world.view.tick;
  }

  /**
   * The world time that is on screen, in milliseconds. Compare it with `time` fields. It stops
   * while the world is paused.
   */
  get time(): number {
    const moment = this.#moment();
    const clock = this.#session.world.view.resource("clock", moment) as ClockResource | undefined;
    const tick = moment.from + (moment.to - moment.from) * moment.fraction;
    const ticksSinceResume = clock?.paused ? 0 : Math.max(tick - (clock?.since ?? 0), 0);
    const ticks = (clock?.elapsed ?? 0) + ticksSinceResume;
    return Math.floor((ticks * 1000) / this.world.tickRate);
  }

  /**
   * The state of the connection. While it is "reconnecting", the view is frozen, inputs keep their
   * values and commands are queued. "closed" is final.
   */
  get state(): ConnectionState {
    return this.#session.state;
  }

  /** The reason why the client closed, or undefined while it is open. */
  get closed(): OrreryError | undefined {
    return this.#session.error;
  }

  /** Current measurements of the connection. `showOverlay` displays them. */
  get network(): Network {
    return this.#session.network(this.#driver.now());
  }

  /**
   * Returns the entities in view that have all of these components. The player's own entity is
   * predicted, and the others are interpolated.
   */
  view<K extends Name<T["components"]> = never>(...components: K[]): Entity<T, K>[] {
    const names = this.#componentNames(components);
    const entities = this.#session.world.view.select(names, this.#moment());
    return this.#withPredictions(entities, (entity) =>
      names.every((name) => name in entity),
    ) as Entity<T, K>[];
  }

  /** Returns one entity as `view` would, or undefined if it is not in view. */
  entity(id: number): Entity<T> | undefined {
    const entity = this.#session.world.view.entity(id, this.#moment());
    return this.#withPredictions(entity ? [entity] : [], (other) => other.id === id)[0] as
      | Entity<T>
      | undefined;
  }

  /**
   * Returns the direct children of `parent` that are in view and have all of these components, in
   * order of id.
   */
  children<K extends Name<T["components"]> = never>(
    parent: number,
    ...components: K[]
  ): Entity<T, K>[] {
    return this.#session.world.view.children(
      parent,
      this.#componentNames(components),
      this.#moment(),
    ) as Entity<T, K>[];
  }

  /** Returns a resource. It has its default values until the world sets it. */
  resource<K extends Name<T["resources"]>>(name: K): T["resources"][K] {
    const resources = this.#session.handshake.schema.components.filter((entry) => entry.resource);
    find(resources, "resource", name);
    return this.#session.world.view.resource(name, this.#moment()) as T["resources"][K];
  }

  /**
   * Sets an input. It keeps that value until it is set again or the page loses focus. You can call
   * this as often as you like, since the client limits what it sends. Throws an `OrreryError` if
   * the value is invalid.
   */
  input<K extends Name<T["inputs"]>>(name: K, value: T["inputs"][K]): void {
    this.#session.input(name, value, this.#driver.now());
    this.#driver.wake();
  }

  /**
   * Sends a command, or queues it while the client is reconnecting. The promise resolves once the
   * command's effects are in view, or rejects with an `OrreryError`.
   *
   * If the command spawns an entity, describe it in `predicted` to have it in `view` at once.
   */
  command<K extends Name<T["commands"]>>(
    name: K,
    value: T["commands"][K],
    predicted?: Spawn<T>,
  ): Promise<void> {
    const answer = this.#session.command(name, value, this.#driver.now(), predicted);
    this.#driver.wake();
    return answer;
  }

  /**
   * Predicts a component of the player's own entity. `step` returns the component's value after one
   * tick, as the server's rules would. It runs many times for each tick, so it must have no side
   * effects. Pass `null` to stop predicting the component.
   *
   * By default `position` is predicted from the input `steer`. Give it a `step` to replace that.
   */
  predict<K extends Name<T["components"]>>(
    name: K,
    step: ((value: T["components"][K], turn: Turn<T>) => T["components"][K]) | null,
  ): void {
    this.#componentNames(name); // This throws if the game has no such component.
    if (step) this.#session.steps.set(name, step as unknown as StepFunction);
    else this.#session.steps.delete(name);
  }

  /**
   * Calls back when an entity with all of these components comes into view, or one in view gains
   * the last of them. It also calls back at once for each that is already in view.
   */
  onAdd<K extends Name<T["components"]> = never>(
    components: K | readonly K[],
    callback: (entity: Entity<T, K>) => void,
  ): Unsubscribe {
    const names = this.#componentNames(components);
    const add = (snapshot: EntitySnapshot) => callback(toGameEntity(snapshot) as Entity<T, K>);
    for (const snapshot of this.#session.world.view.snapshots(...names)) callGuarded(add, snapshot);
    return this.#watch(names, (before, after) => {
      if (!before && after) add(after);
    });
  }

  /** Calls back when an update changes any of these components on an entity that has them all. */
  onChange<K extends Name<T["components"]>>(
    components: K | readonly K[],
    callback: (entity: Entity<T, K>, before: Entity<T, K>) => void,
  ): Unsubscribe {
    const names = this.#componentNames(components);
    return this.#watch(names, (before, after) => {
      if (before && after && names.some((name) => componentChanged(before, after, name))) {
        callback(toGameEntity(after) as Entity<T, K>, toGameEntity(before) as Entity<T, K>);
      }
    });
  }

  /**
   * Calls back when an entity leaves the view or loses one of these components. The callback gets
   * the entity as it was before that.
   */
  onRemove<K extends Name<T["components"]> = never>(
    components: K | readonly K[],
    callback: (entity: Entity<T, K>) => void,
  ): Unsubscribe {
    const names = this.#componentNames(components);
    return this.#watch(names, (before, after) => {
      if (before && !after) callback(toGameEntity(before) as Entity<T, K>);
    });
  }

  /**
   * Calls back for each message of a type. `from` is the entity that sent it, or 0. The first
   * callback for a type also gets the messages that arrived before it was added.
   */
  onMessage<K extends Name<T["messages"]>>(
    name: K,
    callback: (message: T["messages"][K], from: number) => void,
  ): Unsubscribe {
    const entry = find(this.#session.handshake.schema.messages, "message", name);
    const handlers = this.#session.received.handlersFor(entry.name);
    return handlers.on((message, from) => callback(message as T["messages"][K], from));
  }

  /**
   * Calls back after a change of world, a reconnect or a rollback, once the first update is in
   * view.
   */
  onEnter(callback: (entrance: Entrance) => void): Unsubscribe {
    return this.#session.entered.on(callback);
  }

  /** Calls back after each update, once the other callbacks for that update have run. */
  onUpdate(callback: () => void): Unsubscribe {
    return this.#session.updated.on(callback);
  }

  /**
   * Calls back when the server refuses an input or any other message that is not a command. If
   * there is no callback, the refusal is logged to the console.
   */
  onRefused(callback: (error: OrreryError) => void): Unsubscribe {
    return this.#session.refused.on(callback);
  }

  /** Calls back with the text of each announcement that an operator makes while the client is connected. */
  onAnnouncement(callback: (text: string) => void): Unsubscribe {
    return this.#session.announced.on(callback);
  }

  /** Calls back when `state` changes. */
  onState(callback: (state: ConnectionState) => void): Unsubscribe {
    return this.#session.stateChanged.on(callback);
  }

  /** Calls back once when the client closes, or at once if it is already closed. */
  onClose(callback: (error: OrreryError) => void): Unsubscribe {
    if (this.closed) callGuarded(callback, this.closed);
    return this.#session.ended.on(callback);
  }

  /**
   * Leaves the game. If the client is connected, the server frees the player's seat without a grace
   * period. The view keeps its last contents.
   */
  close(): void {
    this.#session.leave();
  }

  #moment(): Moment {
    return this.#session.world.view.timeline.moment(this.#driver.frameTime());
  }

  #withPredictions(entities: GameEntity[], wanted: (entity: GameEntity) => boolean): GameEntity[] {
    return this.#session.world.prediction.overlay(entities, wanted, this.#driver.frameTime());
  }

  /** Returns the names as a list. Throws if one is not a component of the game. */
  #componentNames(components: string | readonly string[]): string[] {
    const entries = this.#session.handshake.schema.components.filter((entry) => !entry.resource);
    return [components].flat().map((name) => find(entries, "component", name).name);
  }

  /** Reports each changed entity. An entity that lacks one of `names` is given as undefined. */
  #watch(
    names: string[],
    callback: (before: EntitySnapshot | undefined, after: EntitySnapshot | undefined) => void,
  ): Unsubscribe {
    const matching = (snapshot: EntitySnapshot | undefined) =>
      snapshot && has(snapshot, names) ? snapshot : undefined;
    return this.#session.changed.on(({ before, after }) =>
      callback(matching(before), matching(after)),
    );
  }
}
