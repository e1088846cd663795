#!/usr/bin/env node
// The crowd workload on Colyseus: the game (`serve`) and its bots (`load`). The rules are in ../README.md.

import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";

import { matchMaker, Protocol, Room, Server } from "@colyseus/core";
import { Encoder, StateView, schema, t } from "@colyseus/schema";
import { Client } from "@colyseus/sdk";
import { WebSocketTransport } from "@colyseus/ws-transport";
import WebSocket from "ws";

const TICK_RATE = 30;
const TICK_MS = 1000 / TICK_RATE;
const STRIDE = 200 / TICK_RATE; // px a tick
const SIGHT = 768;
const SHARPEST_BEND = 3 / TICK_RATE; // radians a tick
const PLAYER = 0;
const RESIDENT = 1;
const ROOM = "crowd";
const STEER = 0; // the only message: a heading, as a uint16 fraction of a turn
const TURN = 65536;

const randomInt = (n) => Math.floor(Math.random() * n);
const oneIn = (n) => Math.random() * n < 1;

function fail(message) {
  console.error(`crowd.js: ${message}`);
  process.exit(2);
}

function sceneFromEnv() {
  const { CROWD_SCENE: name = "hub", CROWD_PLAYERS = "200" } = process.env;
  const players = Number(CROWD_PLAYERS);
  if (!Number.isInteger(players) || players < 1) fail("CROWD_PLAYERS must be a positive whole number");
  return sceneNamed(name, players);
}

function sceneNamed(name, players) {
  const side = 8192 * Math.sqrt(players / 200);
  switch (name) {
    case "hub":
      return { worlds: 1, seats: Infinity, residents: 60, width: 2000, height: 1600 };
    case "field":
      return { worlds: 1, seats: Infinity, residents: 10 * players, width: side, height: side, views: players };
    case "curves":
      return { ...sceneNamed("field", players), curved: true };
    case "duel":
      return { worlds: Math.ceil(players / 2), seats: 2, residents: 20, width: 2000, height: 1600 };
    default:
      return fail(`CROWD_SCENE must be hub, field, curves or duel, not ${name}`);
  }
}

const scene = sceneFromEnv();

// The game

// Positions travel as uint16, in steps of 1/8 px or the finest step that still spans the world.
const STEPS_PER_PX = Math.min(8, 65535 / Math.max(scene.width, scene.height));
const Entity = schema({ x: t.uint16(), y: t.uint16(), hp: t.uint8(), kind: t.uint8() }, "Entity");
const State = schema({ entities: scene.views ? t.map(Entity).view() : t.map(Entity) }, "State");

/** The server's side of an entity. It keeps full precision and only ever writes to the synchronised state. */
class Body {
  constructor(key, kind) {
    this.key = key;
    this.kind = kind;
    this.x = Math.random() * scene.width;
    this.y = Math.random() * scene.height;
    this.steer(randomInt(TURN));
    if (scene.curved) this.pickBend();
    this.entity = new Entity({ hp: 100, kind });
    this.cell = null;
    this.publish();
  }

  steer(heading) {
    const angle = (heading / TURN) * 2 * Math.PI;
    this.dx = STRIDE * Math.cos(angle);
    this.dy = STRIDE * Math.sin(angle);
  }

  pickBend() {
    const angle = (2 * Math.random() - 1) * SHARPEST_BEND;
    this.cos = Math.cos(angle);
    this.sin = Math.sin(angle);
  }

  /** Turns a resident: a little in every tick if the scene is curved, and otherwise anywhere now and then. */
  turn() {
    if (!scene.curved) {
      if (oneIn(30)) this.steer(randomInt(TURN));
      return;
    }
    if (oneIn(30)) this.pickBend();
    const { dx, dy, cos, sin } = this;
    this.dx = dx * cos - dy * sin;
    this.dy = dx * sin + dy * cos;
  }

  step() {
    if (this.kind === RESIDENT) this.turn();
    if (oneIn(300)) this.entity.hp = (this.entity.hp + 1 + randomInt(100)) % 101;
    if (this.x + this.dx < 0 || this.x + this.dx > scene.width) this.dx = -this.dx;
    if (this.y + this.dy < 0 || this.y + this.dy > scene.height) this.dy = -this.dy;
    this.x += this.dx;
    this.y += this.dy;
    this.publish();
  }

  publish() {
    this.entity.x = Math.round(this.x * STEPS_PER_PX);
    this.entity.y = Math.round(this.y * STEPS_PER_PX);
  }

  sees(other) {
    return Math.abs(other.x - this.x) <= SIGHT && Math.abs(other.y - this.y) <= SIGHT;
  }
}

function removeAt(list, index) {
  list[index] = list[list.length - 1];
  list.pop();
}

/** Bodies by place, in a square world. Cells are half of SIGHT wide, so a view lies within 5 x 5 of them. */
class Grid {
  constructor() {
    this.side = Grid.index(scene.width) + 1;
    this.cells = Array.from({ length: this.side ** 2 }, () => []);
  }

  static index(px) {
    return Math.floor(px / (SIGHT / 2));
  }

  place(body) {
    const cell = this.cells[Grid.index(body.y) * this.side + Grid.index(body.x)];
    if (cell === body.cell) return;
    this.remove(body);
    cell.push(body);
    body.cell = cell;
  }

  remove(body) {
    if (body.cell) removeAt(body.cell, body.cell.indexOf(body));
    body.cell = null;
  }

  /** Tells a client's view of the bodies that left it and the bodies that entered it, and of no others. */
  refresh({ view, userData: { body, seen } }) {
    for (let i = seen.length - 1; i >= 0; i--) {
      const other = seen[i];
      if (other.cell && body.sees(other)) continue;
      if (other.cell) view.remove(other.entity); // one without a cell has left the state already
      removeAt(seen, i);
    }
    const column = Grid.index(body.x);
    const row = Grid.index(body.y);
    for (let y = Math.max(row - 2, 0); y <= Math.min(row + 2, this.side - 1); y++) {
      for (let x = Math.max(column - 2, 0); x <= Math.min(column + 2, this.side - 1); x++) {
        for (const other of this.cells[y * this.side + x]) {
          if (!body.sees(other) || view.has(other.entity)) continue;
          view.add(other.entity);
          seen.push(other);
        }
      }
    }
  }
}

class CrowdRoom extends Room {
  maxClients = scene.seats;
  autoDispose = false;
  state = new State();
  bodies = [];
  grid = scene.views ? new Grid() : null;
  spawned = 0;
  due = performance.now();

  onCreate() {
    for (let i = 0; i < scene.residents; i++) this.spawn(RESIDENT);
    this.onMessageBytes(STEER, (client, bytes) => client.userData.body.steer(bytes[0] | (bytes[1] << 8)));
    // One timer steps and then patches. In the other order, these two lines would leave a 60 Hz clock timer running.
    this.schedule();
    this.patchRate = null;
  }

  /** Aims the timer at the next tick. Left at a fixed interval it never makes up for being late, and loses rate. */
  schedule() {
    const now = performance.now();
    this.due = Math.max(this.due + TICK_MS, now - TICK_MS);
    this.setTimestep(this.tick, Math.max(1, Math.ceil(this.due - now)));
  }

  onJoin(client) {
    client.userData = { body: this.spawn(PLAYER), seen: [] };
    if (this.grid) client.view = new StateView();
  }

  onLeave({ userData: { body } }) {
    removeAt(this.bodies, this.bodies.indexOf(body));
    this.grid?.remove(body);
    this.state.entities.delete(body.key);
  }

  spawn(kind) {
    const body = new Body((this.spawned++).toString(36), kind);
    this.bodies.push(body);
    this.state.entities.set(body.key, body.entity);
    return body;
  }

  tick = () => {
    for (const body of this.bodies) {
      body.step();
      this.grid?.place(body);
    }
    if (this.grid) {
      for (const client of this.clients) if (client.view) this.grid.refresh(client);
    }
    this.broadcastPatch();
    this.schedule();
  };
}

async function serve({ addr }) {
  const [, host, port] = /^(.+):(\d+)$/.exec(addr) ?? fail("--addr must be HOST:PORT");
  // All the views of a tick are encoded into one buffer. Sized now, it never has to grow and encode again.
  if (scene.views) Encoder.BUFFER_SIZE += scene.views * 4096;
  const server = new Server({ transport: new WebSocketTransport({ perMessageDeflate: false }), greet: false });
  server.define(ROOM, CrowdRoom);
  await server.listen(Number(port), host);
  // Rooms made now do not use up the time that the bots have to join.
  for (let i = 0; i < scene.worlds; i++) await matchMaker.createRoom(ROOM, {});
}

// The bots

const FULL_BOTS = 20;
const JOINS_AT_ONCE = 32;
const CONNECT_MS = 5000;

/** Joins through the SDK, which decodes every update. */
async function joinFull(url, bot) {
  const room = await new Client(url).joinOrCreate(ROOM);
  room.reconnection.enabled = false;
  room.onStateChange((state) => bot.updated(state.entities?.size ?? 0));
  room.onLeave(() => bot.lost());
  return { world: room.roomId, send: (heading) => room.sendBytes(STEER, Uint8Array.of(heading, heading >> 8)) };
}

/** Joins over a bare WebSocket and counts patches without reading them. The server cannot tell it from the SDK. */
async function joinThin(url, bot) {
  const post = { method: "POST", headers: { "content-type": "application/json" } };
  const [response] = await once(request(new URL(`/matchmake/joinOrCreate/${ROOM}`, url), post).end("{}"), "response");
  const { processId, roomId, sessionId, error } = await json(response);
  if (response.statusCode !== 200) throw new Error(error);
  const socket = new WebSocket(new URL(`/${processId}/${roomId}?sessionId=${sessionId}`, url));
  socket.on("error", () => bot.lost());
  socket.on("close", () => bot.lost());
  const [greeting] = await once(socket, "message");
  if (greeting[0] !== Protocol.JOIN_ROOM) throw new Error("the room refused the seat");
  socket.on("message", (data) => data[0] === Protocol.ROOM_STATE_PATCH && bot.updated());
  socket.send(Uint8Array.of(Protocol.JOIN_ROOM));
  const send = (heading) => socket.send(Uint8Array.of(Protocol.ROOM_DATA_BYTES, STEER, heading, heading >> 8));
  return { world: roomId, send };
}

class Bot {
  connected = false;
  world = null;
  lastUpdate = null;

  constructor(tally) {
    this.tally = tally;
  }

  async connect(join, url) {
    const { world, send } = await join(url, this);
    if (this.tally.playing) return; // too late: it already counts as a failed join
    this.connected = true;
    this.world = world;
    this.lastUpdate = performance.now();
    this.steer(send);
  }

  async steer(send) {
    let heading = randomInt(TURN);
    for (let due = performance.now() + Math.random() * 100; this.connected; due += 100) {
      await sleep(Math.max(1, Math.ceil(due - performance.now())));
      if (oneIn(10)) heading = randomInt(TURN);
      send(heading);
    }
  }

  updated(visible) {
    const now = performance.now();
    if (this.connected && this.tally.playing) {
      this.tally.gaps.push(now - this.lastUpdate);
      if (visible !== undefined) this.tally.views.push(visible);
    }
    this.lastUpdate = now;
  }

  lost() {
    this.connected = false;
  }
}

async function load({ url, players, for: duration }) {
  const count = Number(players);
  if (!Number.isInteger(count) || count < 1) fail("--players must be a positive whole number");
  const [, amount, unit] = /^(\d+(?:\.\d+)?)(ms|s|m)$/.exec(duration) ?? fail("--for must be a time such as 20s");

  // The decoder reports most bad updates on the console instead of throwing, so both count as errors.
  const tally = { playing: false, gaps: [], views: [], faults: 0 };
  const complain = (what) => process.stderr.write(`crowd.js: ${what}\n`);
  console.warn = console.error = (what) => tally.faults++ || complain(what);
  process.on("uncaughtException", console.error);

  const bots = Array.from({ length: count }, () => new Bot(tally));
  const fullEvery = Math.max(1, Math.floor(count / FULL_BOTS));
  const waiting = bots.entries();
  let refusals = 0;
  async function joinInTurn() {
    for (const [i, bot] of waiting) {
      const full = i % fullEvery === 0 && i / fullEvery < FULL_BOTS;
      await bot.connect(full ? joinFull : joinThin, url).catch((error) => refusals++ || complain(error));
    }
  }
  for (let i = 0; i < JOINS_AT_ONCE; i++) joinInTurn();
  await sleep(CONNECT_MS);

  tally.playing = true;
  const start = performance.now();
  await sleep(Number(amount) * { ms: 1, s: 1000, m: 60000 }[unit]);
  const end = performance.now();

  const connected = bots.filter((bot) => bot.connected);
  const gaps = Float32Array.from(tally.gaps).sort();
  const silence = connected.reduce((longest, bot) => Math.max(longest, end - bot.lastUpdate), 0);
  const round = (value) => Math.round(value * 100) / 100;
  const report = {
    players: connected.length,
    updatesPerSecond: round(gaps.length / count / ((end - start) / 1000)),
    gapP99Ms: round(gaps[Math.floor(gaps.length * 0.99)] ?? 0),
    gapMaxMs: round(Math.max(gaps.at(-1) ?? 0, silence)),
    visible: round(tally.views.reduce((sum, n) => sum + n, 0) / (tally.views.length || 1)),
    errors: count - connected.length + tally.faults,
    worlds: new Set(connected.map((bot) => bot.world)).size,
  };
  process.stdout.write(`${JSON.stringify(report)}\n`, () => process.exit(0));
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    addr: { type: "string", default: "127.0.0.1:7777" },
    url: { type: "string", default: "http://127.0.0.1:7777" },
    players: { type: "string", default: "40" },
    for: { type: "string", default: "20s" },
    json: { type: "boolean" }, // the report is always JSON
  },
});
if (positionals[0] === "serve") await serve(values);
else if (positionals[0] === "load") await load(values);
else fail("usage: crowd.js serve --addr HOST:PORT | load --url URL --players N --for 20s --json");
