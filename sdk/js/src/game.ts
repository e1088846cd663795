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
