import { OrreryError } from "../error.js";

/** The range that a client may send. */
export interface Bounds {
  min?: number;
  max?: number;
}

/** A number that is sent as a count of steps. `step` is its precision. */
export interface Fixed extends Bounds {
  kind: "fixed";
  step: number;
  smooth?: boolean;
  angle?: boolean;
}

/**
 * A type as the welcome describes it. `neutral` and `keep` decide its value in a released input.
 */
export type Type = Encoding & { neutral?: string; keep?: boolean };

type Encoding =
  | Fixed
  | ({ kind: "int" | "entity" | "time" | "int64" | "uint64" | "float32" | "float64" } & Bounds)
  | { kind: "bool" }
  | { kind: "enum"; names: string[] }
  | { kind: "string"; max?: number }
  | { kind: "optional"; elem: Type }
  | { kind: "list"; elem: Type; max?: number }
  | { kind: "array"; elem: Type; length?: number }
  | { kind: "struct"; fields?: { name: string; type: Type }[] };

/** One of the game's components, resources, inputs, commands or messages. */
export interface Entry {
  name: string;
  resource?: boolean;
  type: Type;
}

/** The game's types. An entry's index in its list is its number on the wire. */
export interface Schema {
  components: Entry[];
  inputs: Entry[];
  commands: Entry[];
  messages: Entry[];
}

/**
 * Returns the entry with this name, or throws an error that lists the valid names. Pages are
 * bundled without a type check, so this is where a misspelt name is caught.
 */
export function find(entries: Entry[], what: string, name: string): Entry {
  const entry = entries.find((entry) => entry.name === name);
  if (entry) return entry;
  const known = entries.map((entry) => entry.name).join(", ") || "none";
  throw new OrreryError("invalid", `the game has no ${what} "${name}"; it has: ${known}`);
}

/** Converts a count of steps to a number. Dividing makes 3 steps of 0.1 exactly 0.3, as in Go. */
export function fromSteps(type: Fixed, steps: number): number {
  return type.step < 1 ? steps / (1 / type.step) : steps * type.step;
}

export function toSteps(type: Fixed, value: number): number {
  return Math.floor(value * (1 / type.step) + 0.5);
}
