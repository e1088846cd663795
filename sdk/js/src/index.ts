export type { Client } from "./client.js";
export { connect, type Options } from "./connect.js";
export { type Code, OrreryError } from "./error.js";
export type { Entity, Game, Types, World } from "./game.js";
export { type Direction, onDirection } from "./keys.js";
export type { Cause } from "./place.js";
export type { ConnectionState } from "./session.js";
export type { Unsubscribe } from "./signal.js";
export { type Listing, listWorlds } from "./worlds.js";
