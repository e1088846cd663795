import { mismatch } from "./compatible.js";
import type { Welcome } from "./control.js";
import { OrreryError } from "./error.js";
import { type Layout, layOut } from "./record.js";
import type { Schema } from "./schema.js";

export const protocol = 2;

/** What a welcome brings. It lasts until the next. */
export interface Seat {
  readonly player: string;
  readonly token: string;
  readonly schema: Schema;
  readonly layouts: Layout[];
}

/** Reads a welcome, or says why this page cannot play there. A welcome with no token leaves the last one good. */
export function takeSeat(welcome: Welcome, lastToken = "", expected?: Schema): Seat | OrreryError {
  if (welcome.protocol !== protocol) {
    return new OrreryError("protocol", `the server speaks protocol ${welcome.protocol}, and this client ${protocol}`);
  }
  const { components, inputs, commands, messages } = welcome.schema;
  const schema = {
    components: components ?? [],
    inputs: inputs ?? [],
    commands: commands ?? [],
    messages: messages ?? [],
  };
  const changed = expected && mismatch(expected, schema);
  if (changed) return new OrreryError("reload", `the game's ${changed} has changed since this page was loaded`);
  return { player: welcome.player, token: welcome.token || lastToken, schema, layouts: schema.components.map(layOut) };
}
