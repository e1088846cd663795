import type { OrreryError } from "./error.js";
import type { Entity, Name, Spawn, Turn, Types, World } from "./game.js";
import type { Network } from "./meter.js";
import type { Cause } from "./place.js";
import type { Step } from "./prediction.js";
import { find } from "./schema.js";
import type { ConnectionState, Session } from "./session.js";
import { guarded, type Unsubscribe } from "./signal.js";
import type { Moment } from "./timeline.js";
import { differs, has, type Shown, type State, showState } from "./view.js";

/** What a client needs from whoever runs its session. Times are milliseconds on one scale. */
export interface Shell {
  now(): number;
  /** The time of the frame being drawn. It holds still meanwhile, so that all reads of the view agree. */
  frameTime(): number;
  /** Says that the session may be due sooner than it was. */
  wake(): void;
}

/** What `onEnter` is told. */
export interface Entrance {
  readonly cause: Cause;
}

interface Clock {
  paused: boolean;
  since: number;
  elapsed: number;
}

/** A player's connection to a game. `connect` makes one. */
export class Client<T extends Types> {
  readonly #session: Session;
  readonly #shell: Shell;

  /** @internal */
  constructor(session: Session, shell: Shell) {
    this.#session = session;
    this.#shell = shell;
  }

  /** The player's id. */
  get player(): string {
    return this.#session.seat.player;
  }

  /** The secret by which a guest can come back to their character. See `Options.token`. */
  get token(): string {
    return this.#session.seat.token;
  }

  /** The id of the player's entity. It may change at `onEnter`. */
  get self(): number {
    return this.#session.place.self;
  }

  /** The world on screen. It may change at `onEnter`. */
  get world(): World {
    return this.#session.place.world;
  }

  /** The tick of the newest update. It may go back at `onEnter`. */
  get tick(): number {
    return this.#session.place.view.tick;
  }

  /** World time at the moment on screen, in milliseconds, to compare with `time` fields. It stops in a pause. */
  get time(): number {
    const moment = this.#moment();
    const clock = this.#session.place.view.resource("clock", moment) as Clock | undefined;
    const tick = moment.from + (moment.to - moment.from) * moment.fraction;
    const running = clock?.paused ? 0 : Math.max(tick - (clock?.since ?? 0), 0);
    return Math.floor((((clock?.elapsed ?? 0) + running) * 1000) / this.world.tickRate);
  }

  /** While it is "reconnecting" the view stands still, inputs hold and commands wait. "closed" is final. */
  get state(): ConnectionState {
    return this.#session.state;
  }

  /** Why the client is closed, or undefined until it is. */
  get closed(): OrreryError | undefined {
    return this.#session.error;
  }

  /** How the connection is doing. See also `showOverlay`. */
  get network(): Network {
    return this.#session.network(this.#shell.now());
  }

  /** The entities in view that have all these components: the player's own predicted, and the others interpolated. */
  view<K extends Name<T["components"]> = never>(...components: K[]): Entity<T, K>[] {
    const names = this.#filter(components);
    const entities = this.#session.place.view.select(names, this.#moment());
    return this.#predicted(entities, (entity) => names.every((name) => name in entity)) as Entity<T, K>[];
  }

  /** One entity, shown like those of `view`, or undefined while it is out of view. */
  entity(id: number): Entity<T> | undefined {
    const entity = this.#session.place.view.entity(id, this.#moment());
    return this.#predicted(entity ? [entity] : [], (other) => other.id === id)[0] as Entity<T> | undefined;
  }

  /** The entities in view that `parent` holds directly and that have all these components, in order of id. */
  children<K extends Name<T["components"]> = never>(parent: number, ...components: K[]): Entity<T, K>[] {
    return this.#session.place.view.children(parent, this.#filter(components), this.#moment()) as Entity<T, K>[];
  }

  /** A resource, which has its defaults until the world sets it. */
  resource<K extends Name<T["resources"]>>(name: K): T["resources"][K] {
    const resources = this.#session.seat.schema.components.filter((entry) => entry.resource);
    find(resources, "resource", name);
    return this.#session.place.view.resource(name, this.#moment()) as T["resources"][K];
  }

  /** Holds an input until it is replaced or the page loses focus. Call it as often as you like. Throws if invalid. */
  input<K extends Name<T["inputs"]>>(name: K, value: T["inputs"][K]): void {
    this.#session.input(name, value, this.#shell.now());
    this.#shell.wake();
  }

  /**
   * Sends a command, or keeps it for the next connection. Resolves with its effects in view; rejects with an
   * `OrreryError`. What it will spawn can be `predicted`, and is then in `view` at once.
   */
  command<K extends Name<T["commands"]>>(name: K, value: T["commands"][K], predicted?: Spawn<T>): Promise<void> {
    const answer = this.#session.command(name, value, this.#shell.now(), predicted);
    this.#shell.wake();
    return answer;
  }

  /**
   * Predicts a component of the player's own entity. `step` returns its value after a tick, as the server's rules
   * would. It is run many times for each tick, so it must do nothing else. `position` is predicted from the input
   * `steer` unless it is given a step of its own, and `null` stops a component being predicted.
   */
  predict<K extends Name<T["components"]>>(
    name: K,
    step: ((value: T["components"][K], turn: Turn<T>) => T["components"][K]) | null,
  ): void {
    this.#filter(name);
    if (step) this.#session.steps.set(name, step as unknown as Step);
    else this.#session.steps.delete(name);
  }

  /** Calls back for each entity that comes to be in view with all these components, and at once for those that are. */
  onAdd<K extends Name<T["components"]> = never>(
    components: K | readonly K[],
    callback: (entity: Entity<T, K>) => void,
  ): Unsubscribe {
    const names = this.#filter(components);
    const add = (state: State) => callback(showState(state) as Entity<T, K>);
    for (const state of this.#session.place.view.states()) if (has(state, names)) guarded(add, state);
    return this.#watch(names, (before, after) => !before && after && add(after));
  }

  /** Calls back when an update changes any of these components on an entity that has them all. */
  onChange<K extends Name<T["components"]>>(
    components: K | readonly K[],
    callback: (entity: Entity<T, K>, before: Entity<T, K>) => void,
  ): Unsubscribe {
    const names = this.#filter(components);
    return this.#watch(names, (before, after) => {
      if (before && after && names.some((name) => differs(before, after, name))) {
        callback(showState(after) as Entity<T, K>, showState(before) as Entity<T, K>);
      }
    });
  }

  /** Calls back, with the entity as it last was, when it leaves the view or loses one of these components. */
  onRemove<K extends Name<T["components"]> = never>(
    components: K | readonly K[],
    callback: (entity: Entity<T, K>) => void,
  ): Unsubscribe {
    const names = this.#filter(components);
    return this.#watch(names, (before, after) => before && !after && callback(showState(before) as Entity<T, K>));
  }

  /** Calls back for each message of a type, with the entity it came from, or 0. The first also gets earlier ones. */
  onMessage<K extends Name<T["messages"]>>(
    name: K,
    callback: (message: T["messages"][K], from: number) => void,
  ): Unsubscribe {
    const mailbox = this.#session.inbox.mailbox(find(this.#session.seat.schema.messages, "message", name).name);
    return mailbox.on((message, from) => callback(message as T["messages"][K], from));
  }

  /** Calls back when the first frame is in view after a change of world, a reconnect or a rollback. */
  onEnter(callback: (entrance: Entrance) => void): Unsubscribe {
    return this.#session.entered.on(callback);
  }

  /** Calls back after each update, when its other callbacks have run. */
  onUpdate(callback: () => void): Unsubscribe {
    return this.#session.updated.on(callback);
  }

  /** Calls back when the server refuses anything but a command. With no callback, that goes to the console. */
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

  /** Calls back once, when the client is closed, or at once if it is. */
  onClose(callback: (error: OrreryError) => void): Unsubscribe {
    if (this.closed) guarded(callback, this.closed);
    return this.#session.ended.on(callback);
  }

  /** Leaves the game, and gives up the seat at once if connected. The view stays as it was. */
  close(): void {
    this.#session.leave();
  }

  #moment(): Moment {
    return this.#session.place.view.timeline.moment(this.#shell.frameTime());
  }

  #predicted(entities: Shown[], wanted: (entity: Shown) => boolean): Shown[] {
    return this.#session.place.prediction.overlay(entities, wanted, this.#shell.frameTime());
  }

  #filter(components: string | readonly string[]): string[] {
    const entries = this.#session.seat.schema.components.filter((entry) => !entry.resource);
    return [components].flat().map((name) => find(entries, "component", name).name);
  }

  // To a watcher, an entity that lacks one of its components is not there.
  #watch(names: string[], callback: (before: State | undefined, after: State | undefined) => void): Unsubscribe {
    const matching = (state: State | undefined) => (state && has(state, names) ? state : undefined);
    return this.#session.changed.on(({ before, after }) => callback(matching(before), matching(after)));
  }
}
