import type { Schema } from "./codec/schema.js";

/** A game's types, with each list keyed by name. `gen` generates them from the Go declarations. */
export interface Types {
  components: object;
  resources: object;
  inputs: object;
  commands: object;
  messages: object;
}

/** The description of a game that `game.gen.ts` exports. Pass it to `connect`. */
export interface Game<T extends Types = Types> {
  readonly name: string;
  /** The encodings that the page was built for. If left out, the first server's are used. */
  readonly schema?: Schema;
  /** This exists only for the compiler, and has no value at run time. */
  readonly types?: T;
}

/** The names in one of a game's lists. */
export type Name<List> = keyof List & string;

/**
 * An entity at one moment. It is sure to have the components K, and may have others. The object is
 * never updated, so read the view again for newer values.
 */
export type Entity<T extends Types, K extends Name<T["components"]> = never> = Readonly<
  { id: number } & Pick<T["components"], K> & Partial<T["components"]>
>;

/** The world that the player is in. */
export interface World {
  readonly kind: string;
  readonly key: string;
  /** The number of ticks in a second. */
  readonly tickRate: number;
}

/** What a step function of `client.predict` knows about the tick that it predicts. */
export interface Turn<T extends Types> {
  /** The value of each input during this tick. */
  readonly inputs: T["inputs"];
  /** The player's commands for this tick, in order. */
  readonly commands: { [K in Name<T["commands"]>]: { name: K; value: T["commands"][K] } }[Name<
    T["commands"]
  >][];
  /** The player's entity. Components whose steps have already run have their new values. */
  readonly self: Entity<T>;
  /** The length of a tick, in seconds. */
  readonly delta: number;
}

/**
 * An entity to show as soon as a command is given. It is replaced by the server's entity whose
 * `origin` names that command.
 */
export interface Spawn<T extends Types> {
  /** The entity's components. */
  spawn: Partial<T["components"]>;
  /** Its velocity in pixels a second. It moves in a straight line, and vanishes at a wall. */
  velocity?: { x: number; y: number };
}
