/** Why something failed. A newer server may send a code that is not listed. */
export type Code =
  // These come from the server. docs/reference/protocol.md says what each means.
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
  // The player had left the world that a command was for, or the game called `close`.
  | "left"
  // A name or a value does not fit the game's types, and nothing was sent.
  | "invalid"
  // The connection failed without a goodbye from the server, or a command's answer was lost.
  | "lost"
  // The server's types have changed since the page was built.
  | "reload"
  | (string & {});

/** The type of every error that the client reports. */
export class OrreryError extends Error {
  override readonly name = "OrreryError";
  readonly code: Code;
  /** A description for people. It is the same text as `message`. */
  readonly reason: string;
  /** Whether it may help to connect again or, for a command, to send it again. */
  readonly retry: boolean;

  constructor(code: Code, reason: string, retry = false) {
    super(reason);
    this.code = code;
    this.reason = reason;
    this.retry = retry;
  }
}

/** Throws because a message from the server cannot be read. The session catches it and ends. */
export function malformed(what: string): never {
  throw new Error(what);
}
