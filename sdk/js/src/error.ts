/** Why something failed. A newer server may send a code that is not listed. */
export type Code =
  // From the server; docs/reference/protocol.md says what each means.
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
  | "rejected"
  | "rolledBack"
  // Also when `close` was called.
  | "left"
  // A name or a value does not fit the game's types, and nothing was sent.
  | "invalid"
  // The connection failed with no word from the server, or a command's answer went with it.
  | "lost"
  // The server's types are no longer those that the page was made for.
  | "reload"
  | (string & {});

/** Every failure that the client reports. */
export class OrreryError extends Error {
  override readonly name = "OrreryError";
  readonly code: Code;
  /** For people; the same text as `message`. */
  readonly reason: string;
  /** Whether trying again may help: connecting again or, for a command, sending it again. */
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
