/**
 * The browser client of Orrery. `connect` joins a game and returns a `Client`.
 *
 * The files in this folder are the public API. The folders hold what is behind it:
 *
 * - transport: sockets, timers and reconnection.
 * - session: the protocol's state. It has no socket and no clock.
 * - codec: the bytes of values, frames and messages.
 * - view: the entities that the player sees, and their interpolation.
 * - predict: the player's own entity, run ahead of the server.
 * - input: the keyboard and the touch stick.
 * - tiles: the drawing of maps, for the entry point tiles.ts.
 */

export type { Client, Entrance } from "./client.js";
export { connect, type Options } from "./connect.js";
export { type Code, OrreryError } from "./error.js";
export type { Entity, Game, Name, Spawn, Turn, Types, World } from "./game.js";
export { type Direction, onDirection } from "./input/keys.js";
export { onStick } from "./input/stick.js";
export { showOverlay } from "./overlay.js";
export type { ConnectionState } from "./session/session.js";
export type { Network } from "./session/stats.js";
export type { Cause } from "./session/world.js";
export type { Unsubscribe } from "./signal.js";
export type { Transport } from "./transport/socket.js";
export { type Listing, type ListOptions, listWorlds } from "./worlds.js";
