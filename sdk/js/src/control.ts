import type { World } from "./game.js";
import type { Schema } from "./schema.js";

// The server's JSON messages. Keys that are false or 0 may be left out.

export interface Welcome {
  type: "welcome";
  protocol: number;
  player: string;
  token?: string;
  resumed?: boolean;
  nodes?: string[];
  schema: Partial<Schema>;
}

export interface Enter extends World {
  type: "enter";
  epoch: number;
  self: number;
  side?: number;
  walls?: string;
  rolledBack?: boolean;
  lastCommand?: number;
}

export interface Announcement {
  type: "announcement";
  text: string;
}

export interface Refusal {
  type: "refused" | "goodbye";
  code: string;
  reason: string;
  retry?: boolean;
  to?: string;
}
