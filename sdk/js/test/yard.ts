import { game, type Types } from "../../../bench/netcode/web/game.gen.js";
import { Client } from "../src/client.js";
import { decode } from "../src/codec/decode.js";
import { writeUvarint } from "../src/codec/encode.js";
import { Reader } from "../src/codec/reader.js";
import type { Entry, Schema } from "../src/codec/schema.js";
import { type Door, move, steer } from "../src/predict/motion.js";
import { Walls } from "../src/predict/walls.js";
import { Session } from "../src/session/session.js";
import { bytes, enter, flip, pack, plus, random, result, same, small, track, welcome, wide } from "./stage.js";

type Components = Record<string, Record<string, number | boolean>>;

export interface Weather {
  datagrams?: boolean;
  roundTrip?: number;
  jitter?: number;
  loss?: number;
}

const noWalls = new Walls(new URL("about:blank"), undefined);
const timed = 16;
export const self = 2;

/**
 * A client, and a small server that steps as the real one does, with a seeded link between them and a fake clock. Each
 * frame empties its one slot, so that the server need keep no baselines.
 */
export class Yard {
  now = 0;
  tick = 0;
  /** The server's real speed, where 1 is full. */
  pace = 1;
  paused = false;
  /** Whether the page's timers are stopped. */
  hidden = false;
  /** The longest that the server has gone without a datagram. */
  longestSilence = 0;
  readonly entities = new Map<number, Components>([
    [self, { position: { x: 0, y: 0 }, speed: { max: 200 }, body: { radius: 0, width: 20, height: 20 } }],
  ]);
  /** Returns an error, or nothing. */
  onCommand: (command: number) => string | undefined = () => undefined;
  /** Runs in each tick, after the acts. */
  system = () => {};
  readonly session: Session;
  readonly client: Client<Types>;

  readonly #schema: Schema;
  readonly #weather: Required<Weather>;
  readonly #random = random(11);
  readonly #streamAt = { up: 0, down: 0 };
  readonly #acts: { due: number; run(): void }[] = [];
  #events: { at: number; run(): void }[] = [];
  #nextTickAt = 0;
  #heardAt = 0;
  #steering = { x: 0, y: 0 };
  #counts = { streamed: 0, taken: 0, ping: 0, frames: 0, acked: 0 };
  #notices: number[] = [];
  #last = new Map<number, Components>();

  constructor(weather: Weather = {}, schema = game.schema as Schema) {
    this.#schema = schema;
    this.session = new Session({ ...game, schema }, (message) => typeof message !== "string" && this.#up(message));
    this.client = new Client<Types>(this.session, { now: () => this.now, frameTime: () => this.now, wake() {} });
    this.#weather = { datagrams: false, roundTrip: 150, jitter: 0, loss: 0, ...weather };
    const sendDatagram = (datagram: Uint8Array) => this.#lossily(() => this.#takeDatagram(datagram));
    this.session.hello({}, weather.datagrams ? sendDatagram : undefined);
    for (const message of [{ ...welcome, schema }, enter]) {
      this.session.receive(new TextEncoder().encode(JSON.stringify(message)), 0);
    }
    this.pass(3000);
  }

  get own(): Components {
    return this.entities.get(self) as Components;
  }

  pass(ms: number): void {
    const end = this.now + ms;
    for (;;) {
      const next = Math.min(
        this.#events[0]?.at ?? Infinity,
        this.#nextTickAt,
        this.hidden ? Infinity : this.session.due,
      );
      if (next > end) break;
      this.now = Math.max(this.now, next);
      if (next === this.#nextTickAt) this.#step();
      else if (next === this.#events[0]?.at) this.#events.shift()?.run();
      else this.session.poll(this.now);
    }
    this.now = end;
  }

  /** Draws 60 frames a second, and returns what `read` gave in each. */
  draw<T>(frames: number, read: () => T): T[] {
    return Array.from({ length: frames }, () => {
      this.pass(1000 / 60);
      return read();
    });
  }

  #step(): void {
    this.tick++;
    this.longestSilence = Math.max(this.longestSilence, this.now - this.#heardAt);
    this.#nextTickAt = this.now + 1000 / 30 / this.pace;
    while (this.#acts[0]?.due <= this.tick) this.#acts.shift()?.run();
    if (!this.paused) {
      this.system();
      const { position, speed, body } = this.own as unknown as Door & { speed: { max: number } };
      const doors = [...this.entities.values()].filter(({ wall }) => wall && !wall.off) as unknown as Door[];
      const { x, y } = move(position, steer(this.#steering, speed.max), 30, body, noWalls, doors);
      Object.assign(this.own, { position: { x, y }, exact: { x, y } });
    }
    this.entities.set(1, { clock: { paused: this.paused, since: 0, elapsed: 0 } });
    this.#publish();
  }

  #publish(): void {
    const { taken, ping, acked } = this.#counts;
    const back = this.#weather.datagrams ? this.tick - acked : 1;
    const inOrder = [...this.entities].sort(([a], [b]) => a - b);
    const records = join(inOrder.map(([id, all]) => join([[1, 1, 0], wide(id), this.#code(id, all)])));
    const body = [
      ...numbers(back, taken, ping),
      this.#counts.frames++ & 255,
      ...pack([1, ...small(0, 1), 1, ...records, 0, 0, 0]),
    ];
    const reliable = this.#notices.splice(0);
    this.#counts.ping = 0;
    this.#last = new Map([...this.entities].map(([id, { position }]) => [id, { position: { ...position } }]));
    const down = (...message: number[]) =>
      this.#surely("down", () => this.session.receive(new Uint8Array(message), this.now));
    if (this.#weather.datagrams) {
      const datagram = new Uint8Array([3, ...numbers(1, this.tick), 0, ...body]);
      this.#lossily(() => this.session.receiveDatagram(datagram, this.now));
      if (reliable.length) down(5, ...numbers(this.tick), ...reliable);
    } else {
      down(4, ...numbers(1, this.tick), ...body, ...reliable);
    }
  }

  #code(id: number, components: Components): number[] {
    const listed = this.#schema.components.flatMap((entry, type) => (components[entry.name] ? [{ type, entry }] : []));
    const leaves = ({ name, type }: Entry) => {
      const all = ((type.kind === "struct" && type.fields) || []).map((field) => {
        const value = (components[name][field.name] ?? 0) as number;
        if (field.type.kind === "bool") return value ? flip : same;
        if (field.type.kind === "float64") return bytes(...new Uint8Array(new Float64Array([value]).buffer));
        if (field.type.kind !== "fixed") return plus(value);
        const moved = value - ((this.#last.get(id)?.[name]?.[field.name] as number) ?? value);
        const rate = name === "position" && Math.abs(moved) < 50 ? moved : 0;
        return track(rate, value - rate, field.type.step);
      });
      return [...(all.length === 1 ? [] : [1]), ...join(all)];
    };
    const list = listed.flatMap(({ type }, i) => [1, ...small(type - (listed[i - 1]?.type ?? -1) - 1, 0)]);
    return [...list, 0, ...(listed.length > 8 ? [0] : []), ...join(listed.map(({ entry }) => leaves(entry)))];
  }

  #up(message: Uint8Array): void {
    this.#surely("up", () => {
      if (message[0] === 1) this.#counts.ping = message.at(-1) as number;
      else if (this.#counts.streamed++ === this.#counts.taken) this.#take(message);
    });
  }

  #takeDatagram(datagram: Uint8Array): void {
    const r = new Reader(datagram);
    const [, , , acked, ping, skipped] = Array.from({ length: 6 }, () => r.uvarint());
    this.#counts.ping = ping || this.#counts.ping;
    this.#counts.acked = Math.max(acked, this.#counts.acked);
    this.#heardAt = this.now;
    for (let i = skipped; r.remaining; i++) {
      const act = r.bytes(r.uvarint());
      if (i === this.#counts.taken) this.#take(act);
    }
  }

  #take(act: Uint8Array): void {
    this.#counts.taken++;
    const r = new Reader(act);
    const [tag, , , number, type, due = 0] = Array.from({ length: act[0] > timed ? 7 : 5 }, () => r.uvarint());
    const run = () => {
      if (tag % timed === 2) this.#steering = decode(r, this.#schema.inputs[type].type) as { x: number; y: number };
      else this.#notices.push(...result(number, this.onCommand(number)));
    };
    this.#acts.push({ due, run });
  }

  #oneWay(): number {
    return this.now + this.#weather.roundTrip / 2 + (this.#random() - 0.5) * this.#weather.jitter;
  }

  #lossily(run: () => void): void {
    if (this.#random() >= this.#weather.loss) this.#at(this.#oneWay(), run);
  }

  #surely(way: "up" | "down", run: () => void): void {
    const again = this.#random() < this.#weather.loss ? this.#weather.roundTrip : 0;
    this.#streamAt[way] = Math.max(this.#streamAt[way], this.#oneWay() + again);
    this.#at(this.#streamAt[way], run);
  }

  #at(at: number, run: () => void): void {
    this.#events = [...this.#events, { at, run }].sort((a, b) => a.at - b.at);
  }
}

// Many times as fast as flat, in which these tests would spend most of their time.
const join = (lists: number[][]) => ([] as number[]).concat(...lists);

function numbers(...values: number[]): number[] {
  const out: number[] = [];
  for (const value of values) writeUvarint(out, value);
  return out;
}
