// This program times the client's updates of large entities. BenchmarkData, in Go, runs it with the
// name of a scene, and reads the time that it prints.
import { encode } from "../src/codec/encode.js";
import type { Entry, Type } from "../src/codec/schema.js";
import { Session } from "../src/session/session.js";
import { at, bytes, plus, same, small, track, update, wide } from "./stage.js";

declare const process: { argv: string[] };

interface Scene {
  components: Type[];
  entities: number;
  /** The change to the first component when an entity is added, and in each later round. */
  first: number[];
  next(round: number): number[];
}

const int: Type = { kind: "int" };
const struct = (...types: Type[]): Type => ({
  kind: "struct",
  fields: types.map((type, i) => ({ name: `f${i}`, type })),
});
const smooth: Type = { kind: "fixed", step: 1 / 8, smooth: true };

function moving(components: number): Scene {
  return {
    components: [struct(smooth, smooth), ...Array.from({ length: components - 1 }, () => struct(int))],
    entities: 7,
    first: at(0).flat(),
    next: (round) => [...track((round % 5) + 1), ...same],
  };
}

/** One offer of 3,000 gets another price. Each offer takes 19 bytes, and its price is the last. */
function market(): Scene {
  const type: Type = { kind: "list", elem: struct({ kind: "string" }, int, int) };
  const offers = Array.from({ length: 3000 }, (_, i) => ({ f0: `iron sword ${10000 + i}`, f1: 5, f2: 1 }));
  const all = encode({ name: "market", type }, offers);
  return {
    components: [struct(type)],
    entities: 1,
    first: [...small(all.length, 3), ...all.flatMap((byte) => bytes(byte).slice(-8))],
    next: (round) => [1, ...small(20 + 19 * round, 3), ...small(1, 3), ...bytes(4).slice(1), 0],
  };
}

function tiles(): Scene {
  return {
    components: [struct({ kind: "array", length: 4096, elem: int })],
    entities: 1,
    first: [1, 0],
    next: (round) => [1, 1, ...small(round, 0), ...plus(1).slice(1), 0],
  };
}

const scenes = { "components=10": () => moving(10), "components=100": () => moving(100), list: market, tiles };
const scene = scenes[process.argv.at(-1) as keyof typeof scenes]();

const components = scene.components.map((type, i): Entry => ({ name: `c${i}`, type }));
const session = new Session({ name: "data" }, () => {});
for (const message of [
  { type: "welcome", protocol: 2, player: "ada", schema: { components } },
  { type: "enter", epoch: 1, kind: "yard", key: "0", tickRate: 30, self: 2 },
]) {
  session.receive(new TextEncoder().encode(JSON.stringify(message)), 0);
}

const ids = Array.from({ length: scene.entities }, (_, i) => i + 2);
const list = [...components.flatMap(() => [1, ...small(0, 0)]), 0];
const firstSelected = [...(components.length > 8 ? [0] : []), 1, ...scene.first, ...components.slice(1).map(() => 0)];
session.receive(update({ 1: ids.map((id) => [1, 1, 0, ...wide(id), ...list, ...firstSelected]) }), 0);

const times = Array.from({ length: 3000 }, (_, round) => {
  const message = update({ 1: ids.map(() => [1, 0, ...small(0, 0), 1, ...scene.next(round)]) });
  const start = performance.now();
  session.receive(message, ((round + 1) * 1000) / 30);
  return performance.now() - start;
});
if (session.error) throw session.error;
console.log(times.sort((a, b) => a - b)[times.length >> 1]);
