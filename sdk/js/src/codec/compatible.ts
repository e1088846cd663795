import type { Schema, Type } from "./schema.js";

/**
 * Finds the first of the client's types that the server lacks or encodes differently. It returns a
 * description such as `command "shout"`, or undefined if all match.
 */
export function findMismatch(client: Schema, server: Schema): string | undefined {
  for (const list of ["components", "inputs", "commands", "messages"] as const) {
    for (const { name, resource, type } of client[list]) {
      const other = server[list].find(
        (entry) => entry.name === name && !entry.resource === !resource,
      );
      if (!sameLayout(type, other?.type)) {
        return `${resource ? "resource" : list.slice(0, -1)} "${name}"`;
      }
    }
  }
  return undefined;
}

/** The keys of a type that decide how it is encoded. Limits such as `min` are not among them. */
interface TypeLayout {
  kind: Type["kind"];
  length?: number;
  step?: number;
  smooth?: boolean;
  names?: string[];
  elem?: TypeLayout;
  fields?: { name: string; type: TypeLayout }[];
}

function sameLayout(client: TypeLayout | undefined, server: TypeLayout | undefined): boolean {
  if (!client || !server) return client === server;
  const { names = [], fields = [] } = client;
  const serverFields = server.fields ?? [];
  return (
    (["kind", "length", "step", "smooth"] as const).every((key) => client[key] === server[key]) &&
    sameLayout(client.elem, server.elem) &&
    names.every((name, i) => name === server.names?.[i]) &&
    fields.length === serverFields.length &&
    fields.every(
      ({ name, type }, i) =>
        name === serverFields[i]?.name && sameLayout(type, serverFields[i].type),
    )
  );
}
