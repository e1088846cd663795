import { Client } from "../src/client.js";
import { writeUvarint } from "../src/codec/encode.js";
import { Session } from "../src/session/session.js";
import { game, type Types } from "./sample.gen.js";
import schema from "./sample.json";

/** Bits in the order that they are sent. */
type Bits = number[];

function bits(value: number, count: number): Bits {
  const all: Bits = [];
  for (let rest = value; all.length < count; rest = Math.floor(rest / 2)) all.push(rest % 2);
  return all;
}

const bitLength = (value: number) => (value ? value.toString(2).length : 0);

export function small(value: number, k: number): Bits {
  const n = bitLength(value + 2 ** k) - 1;
  return [...bits(0, n - k), 1, ...bits(value + 2 ** k, n)];
}

export const wide = (value: number): Bits => [...bits(bitLength(value), 6), ...bits(value, bitLength(value) - 1)];
const sign = (value: number): Bits => (value ? [Number(value < 0)] : []);

export function pack(all: Bits): number[] {
  const bytes = new Array<number>(Math.ceil(all.length / 8)).fill(0);
  for (const [i, bit] of all.entries()) bytes[i >> 3] |= bit << (i & 7);
  return bytes;
}

function varints(...values: number[]): number[] {
  const out: number[] = [];
  for (const value of values) writeUvarint(out, value);
  return out;
}

// Leaves.
export const same: Bits = [0];
export const flip: Bits = [1];
export const plus = (n: number): Bits => [1, ...small(Math.abs(n), 3), ...sign(n)];
export const bytes = (...all: number[]): Bits => [1, ...small(all.length, 3), ...all.flatMap((byte) => bits(byte, 8))];

/** A track's change: its new rate and its miss, in units of which a step of `position` is 1/8. */
export function track(rate: number, miss = 0, step = 1 / 8): Bits {
  const [r, m] = [rate, miss].map((n) => Math.round((n / step) * 128));
  return [1, 0, ...small(Math.abs(r), 12), ...sign(r), ...(m ? [0, ...wide(Math.abs(m)), ...sign(m)] : [1, 1])];
}

/** The leaves of a new position at (x, 0), going right at `rate` a tick. */
export const at = (x: number, rate = 0): Bits[] => [track(rate, x - rate), same];

type Delta = Partial<Record<keyof Types["components"] | "clock", Bits[]>>;

/** A selection with a bit for each item. Each item starts with its bit. */
const dense = (items: Bits[]): Bits => [...(items.length > 8 ? [0] : []), ...items.flat()];

/** A record delta against a record with no components. Each component has the changes to its leaves. */
function delta(components: Delta): Bits {
  const listed = schema.components.flatMap(({ name }, type) =>
    name in components ? [{ type, leaves: components[name as keyof Delta] as Bits[] }] : [],
  );
  return [
    ...listed.flatMap(({ type }, i) => [1, ...small(type - (listed[i - 1]?.type ?? -1) - 1, 0)]),
    0,
    ...dense(listed.map(({ leaves }) => (leaves.length === 1 ? leaves[0] : [1, ...dense(leaves)]))),
  ];
}

// Operations, for cells of fewer than 8 records.
export const change = (skipped: number, components: Delta): Bits => [
  ...[1, 0, ...small(skipped, 0)],
  ...[0, 1, ...delta(components)],
];
export const remove = (skipped: number): Bits => [0, 1, ...small(skipped, 0)];
export const add = (id: number, components: Delta): Bits => [1, 1, 0, ...wide(id), ...delta(components)];
export const handOver = (direction: number, index: number): Bits => [
  1,
  1,
  1,
  ...bits(direction, 3),
  ...small(index, 1),
  0,
];

/** As a chunk's first operation, makes its baseline the empty cell. */
export const afresh: Bits = [];

// Reliable messages.
const utf8 = (text: string) => [...new TextEncoder().encode(text)];
const reliableMessage = (tag: number, body: number[]) => [...varints(tag, body.length), ...body];
export const result = (command: number, error = "") => reliableMessage(0, [...varints(command), ...utf8(error)]);
export const shout = (from: number, text: string) =>
  reliableMessage(1, [...varints(from, utf8(text).length), ...utf8(text)]);

interface Extras {
  ticks?: number;
  epoch?: number;
  reliable?: number[][];
}

export function update(
  chunks: Record<number, Bits[]>,
  { ticks = 1, epoch = 1, reliable = [] }: Extras = {},
): Uint8Array {
  const slots = Object.keys(chunks).map(Number);
  const all = slots.flatMap((slot, i) => [
    1,
    ...small(slot - (slots[i - 1] ?? -1) - 1, 1),
    Number(chunks[slot][0] === afresh),
    ...chunks[slot].flat(),
    0,
    0,
  ]);
  return new Uint8Array([1, ...varints(epoch, ticks), ...pack([...all, 0]), ...reliable.flat()]);
}

export const noFrame = (...reliable: number[][]) => new Uint8Array([2, ...reliable.flat()]);

export const welcome = { type: "welcome", protocol: 2, game: "sample", player: "ada", schema };
export const enter = { type: "enter", epoch: 1, kind: "meadow", key: "", tickRate: 30, self: 2, side: 3 };

/** A client that has entered a world, with the test as its server and its clock. */
export class Stage {
  now = 0;
  readonly sent: number[][] = []; // but for the acks
  readonly acks: number[][] = [];
  readonly session = new Session(game, (message) =>
    (message[0] === 1 ? this.acks : this.sent).push([...(message as Uint8Array)]),
  );
  readonly client = new Client<Types>(this.session, { now: () => this.now, frameTime: () => this.now, wake() {} });

  constructor(tickRate = 30) {
    this.say(welcome);
    this.say({ ...enter, tickRate });
  }

  say(message: object): void {
    this.session.receive(new Uint8Array(utf8(JSON.stringify(message))), this.now);
  }

  update(chunks: Record<number, Bits[]> = {}, extras: Extras = {}): void {
    this.session.receive(update(chunks, extras), this.now);
  }

  /** Lets time pass, polling the session whenever it is due. */
  pass(ms: number): void {
    const end = this.now + ms;
    while (this.session.due <= end) {
      this.now = Math.max(this.now, this.session.due);
      this.session.poll(this.now);
    }
    this.now = end;
  }

  /** Returns a list that grows by a line for each add, change and remove of a component. */
  watch(component: keyof Types["components"]): string[] {
    const log: string[] = [];
    this.client.onAdd(component, ({ id }) => log.push(`add ${id}`));
    this.client.onChange(component, ({ id }) => log.push(`change ${id}`));
    this.client.onRemove(component, ({ id }) => log.push(`remove ${id}`));
    return log;
  }
}

/** Seeded numbers from 0 up to 1. */
export function random(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}
