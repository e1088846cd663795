import { OrreryError } from "./error.js";

export interface Bounds {
  min?: number;
  max?: number;
}

export interface Fixed extends Bounds {
  kind: "fixed";
  step: number;
  smooth?: boolean;
  angle?: boolean;
}

/** A type as the welcome describes it. `neutral` and `keep` say what it is in an input that has been let go. */
export type Type = Layout & { neutral?: string; keep?: boolean };

type Layout =
  | Fixed
  | ({ kind: "int" | "entity" | "time" | "int64" | "uint64" | "float32" | "float64" } & Bounds)
  | { kind: "bool" }
  | { kind: "enum"; names: string[] }
  | { kind: "string"; max?: number }
  | { kind: "optional"; elem: Type }
  | { kind: "list"; elem: Type; max?: number }
  | { kind: "array"; elem: Type; length?: number }
  | { kind: "struct"; fields?: { name: string; type: Type }[] };

export interface Entry {
  name: string;
  resource?: boolean;
  type: Type;
}

/** An entry's index in its list is its number on the wire. */
export interface Schema {
  components: Entry[];
  inputs: Entry[];
  commands: Entry[];
  messages: Entry[];
}

/** Returns the entry with this name. Pages are bundled without a type check, so a misspelt name ends up here. */
export function find(entries: Entry[], what: string, name: string): Entry {
  const entry = entries.find((entry) => entry.name === name);
  if (entry) return entry;
  const known = entries.map((entry) => entry.name).join(", ") || "none";
  throw new OrreryError("invalid", `the game has no ${what} "${name}"; it has: ${known}`);
}

/** Dividing makes 3 steps of 0.1 exactly 0.3, as on the server. */
export function fromSteps(type: Fixed, steps: number): number {
  return type.step < 1 ? steps / (1 / type.step) : steps * type.step;
}

export function toSteps(type: Fixed, value: number): number {
  return Math.floor(value * (1 / type.step) + 0.5);
}
