import type { World } from "../game.js";
import type { Schema } from "./schema.js";

// The server's JSON messages, which docs/reference/protocol.md describes. The server may leave out
// keys that are false or 0.

/** The answer to a hello. It says who the player is and what types the game has. */
export interface Welcome {
  type: "welcome";
  protocol: number;
  player: string;
  token?: string;
  resumed?: boolean;
  nodes?: string[];
  schema: Partial<Schema>;
}

/** Starts a new view. It comes on each connection, change of world and rollback. */
export interface Enter extends World {
  type: "enter";
  epoch: number;
  self: number;
  side?: number;
  walls?: string;
  rolledBack?: boolean;
  lastCommand?: number;
}

/** A text from an operator. */
export interface Announcement {
  type: "announcement";
  text: string;
}

/**
 * The server's description of its WebTransport endpoint. The host and port default to the page's,
 * and `hashes` are those of a self-signed certificate.
 */
export interface Endpoint {
  host?: string;
  port?: number | string;
  hashes?: string[];
}

/** An invitation to open a datagram path. One with an empty ticket withdraws the last. */
export interface Offer extends Endpoint {
  type: "offer";
  ticket: string;
}

/** A "refused" rejects one message. A "goodbye" ends the connection. */
export interface Refusal {
  type: "refused" | "goodbye";
  code: string;
  reason: string;
  retry?: boolean;
  to?: string;
}
