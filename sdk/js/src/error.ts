/** Why something failed. A newer server may send a code that is not listed. */
export type Code =
  // From the server; docs/protocol.md says what each means.
  | "malformed"
  | "range"
  | "stale"
  | "flood"
  | "busy"
  | "protocol"
  | "denied"
  | "token"
  | "replaced"
  | "full"
  | "kicked"
  | "closed"
  | "crashed"
  | "timeout"
  | "slow"
  | "shutdown"
  // The game's handler returned an error for a command.
  | "rejected"
  // The world started afresh before a command was answered, so it may or may not have been carried out.
  | "rolledBack"
  // A name or a value does not fit the game's types, and nothing was sent.
  | "invalid"
  // The connection failed with no word from the server.
  | "lost"
  // `close` was called.
  | "left"
  | (string & {});

/** Every failure that the client reports. */
export class OrreryError extends Error {
  override readonly name = "OrreryError";
  readonly code: Code;
  /** For people; the same text as `message`. */
  readonly reason: string;
  /** Whether connecting again may help. */
  readonly retry: boolean;

  constructor(code: Code, reason: string, retry = false) {
    super(reason);
    this.code = code;
    this.reason = reason;
    this.retry = retry;
  }
}

/** Gives up on a message from the server. The session catches this and ends the connection. */
export function malformed(what: string): never {
  throw new Error(what);
}
