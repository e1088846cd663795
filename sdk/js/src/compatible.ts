import type { Schema, Type } from "./schema.js";

/** Names the first of the client's types that the server lacks or lays out otherwise, as in `command "shout"`. */
export function mismatch(mine: Schema, theirs: Schema): string | undefined {
  for (const list of ["components", "inputs", "commands", "messages"] as const) {
    for (const { name, resource, type } of mine[list]) {
      const other = theirs[list].find((entry) => entry.name === name && !entry.resource === !resource);
      if (!fits(type, other?.type)) return `${resource ? "resource" : list.slice(0, -1)} "${name}"`;
    }
  }
  return undefined;
}

/** The keys of any kind that decide its layout. Limits do not. */
interface Shape {
  kind: Type["kind"];
  length?: number;
  step?: number;
  smooth?: boolean;
  names?: string[];
  elem?: Shape;
  fields?: { name: string; type: Shape }[];
}

function fits(mine: Shape | undefined, theirs: Shape | undefined): boolean {
  if (!mine || !theirs) return mine === theirs;
  const { names = [], fields = [] } = mine;
  const others = theirs.fields ?? [];
  return (
    (["kind", "length", "step", "smooth"] as const).every((key) => mine[key] === theirs[key]) &&
    fits(mine.elem, theirs.elem) &&
    names.every((name, i) => name === theirs.names?.[i]) &&
    fields.length === others.length &&
    fields.every(({ name, type }, i) => name === others[i]?.name && fits(type, others[i].type))
  );
}
