import { findMismatch } from "../codec/compatible.js";
import type { Welcome } from "../codec/control.js";
import { type Layout, layoutOf } from "../codec/record.js";
import type { Schema } from "../codec/schema.js";
import { OrreryError } from "../error.js";

/** The version of the wire protocol that this client speaks. */
export const protocol = 2;

/** What a welcome establishes. It holds until the next welcome. */
export interface Handshake {
  readonly player: string;
  readonly token: string;
  readonly schema: Schema;
  /** The flattened form of each of `schema.components`. */
  readonly layouts: Layout[];
}

/**
 * Reads a welcome, or returns the reason why this page cannot play on that server. If the welcome
 * has no token, `lastToken` stays valid.
 */
export function readWelcome(
  welcome: Welcome,
  lastToken = "",
  expected?: Schema,
): Handshake | OrreryError {
  if (welcome.protocol !== protocol) {
    return new OrreryError(
      "protocol",
      `the server speaks protocol ${welcome.protocol}, and this client ${protocol}`,
    );
  }
  const { components, inputs, commands, messages } = welcome.schema;
  const schema = {
    components: components ?? [],
    inputs: inputs ?? [],
    commands: commands ?? [],
    messages: messages ?? [],
  };
  const changed = expected && findMismatch(expected, schema);
  if (changed)
    return new OrreryError(
      "reload",
      `the game's ${changed} has changed since this page was loaded`,
    );
  return {
    player: welcome.player,
    token: welcome.token || lastToken,
    schema,
    layouts: schema.components.map(layoutOf),
  };
}
