import type { Schema } from "./schema.js";

/** A game's types, each list by name. `gen` writes them from the Go declarations. */
export interface Types {
  components: object;
  resources: object;
  inputs: object;
  commands: object;
  messages: object;
}

/** What `game.gen.ts` exports. `types` exists only for the compiler. */
export interface Game<T extends Types = Types> {
  readonly name: string;
  /** The layouts that the page was written for. Without them, the first server's stand in. */
  readonly schema?: Schema;
  readonly types?: T;
}

/** The names in one of a game's lists. */
export type Name<List> = keyof List & string;

/** An entity at one moment, with the components K for certain. It never changes; read the view again. */
export type Entity<T extends Types, K extends Name<T["components"]> = never> = Readonly<
  { id: number } & Pick<T["components"], K> & Partial<T["components"]>
>;

/** The world that the player is in. */
export interface World {
  readonly kind: string;
  readonly key: string;
  /** Ticks a second. */
  readonly tickRate: number;
}

/** What a step function is told of the tick that it predicts. */
export interface Turn<T extends Types> {
  /** Each input, as it is held in that tick. */
  readonly inputs: T["inputs"];
  /** The player's commands for that tick, in order. */
  readonly commands: { [K in Name<T["commands"]>]: { name: K; value: T["commands"][K] } }[Name<T["commands"]>][];
  /** The player's entity, with the components that have been stepped so far. */
  readonly self: Entity<T>;
  /** The length of a tick, in seconds. */
  readonly delta: number;
}

/** An entity to show as soon as a command is given, until the server's entity with that `origin` takes over. */
export interface Spawn<T extends Types> {
  /** Its components. */
  spawn: Partial<T["components"]>;
  /** In pixels a second. It flies straight, and is not shown past a wall. */
  velocity?: { x: number; y: number };
}
