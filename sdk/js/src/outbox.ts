import { encode, neutral, uvarint } from "./encode.js";
import { equal } from "./part.js";
import { find, type Schema } from "./schema.js";

interface Held {
  readonly type: number;
  readonly neutral: number[];
  wanted: number[];
  sent?: number[] | undefined; // what the server has, if that is known
  sentAt: number;
  released?: number[] | undefined; // what was held when the player went away
}

const ackTag = 1;
const inputTag = 2;
const commandTag = 3;

const ackEveryMs = 250;
const maxInputRate = 60; // a second, for each input
const maxTotalInputRate = 200; // which leaves a third of the server's allowance for commands

/** Decides what goes to the server and when: acks, commands, and inputs at no more than the rate that counts. */
export class Outbox {
  /** The count of updates received, which every message carries. */
  ack = 0;

  readonly #schema: Schema;
  readonly #send: (message: Uint8Array<ArrayBuffer>) => void;
  readonly #held = new Map<string, Held>();
  #epoch = 0;
  #tickRate = 1;
  #inputs = 0;
  #commands = 0;
  #sentAt: number;

  constructor(schema: Schema, send: (message: Uint8Array<ArrayBuffer>) => void, now: number) {
    this.#schema = schema;
    this.#send = send;
    this.#sentAt = now;
  }

  /** The time at which `poll` next has something to send. */
  get due(): number {
    return Math.min(this.#sentAt + ackEveryMs, ...this.#pending().map((held) => this.#turn(held)));
  }

  enter(epoch: number, tickRate: number): void {
    this.#epoch = epoch;
    this.#tickRate = tickRate;
    this.resend();
  }

  /** Sets an input, for `poll` to send. */
  hold(name: string, value: unknown): void {
    const { inputs } = this.#schema;
    const entry = find(inputs, "input", name);
    const wanted = encode(entry, value);
    const held = this.#held.get(name) ?? {
      type: inputs.indexOf(entry),
      neutral: encode(entry, neutral(entry.type)),
      wanted,
      sentAt: -Infinity,
    };
    this.#held.set(name, held);
    if (equal(wanted, held.released)) return;
    held.wanted = wanted;
    held.released = undefined;
  }

  /**
   * Puts every input to neutral, at once, since timers may be about to slow down. Until `resume`, repeating the old
   * value does nothing: a game that missed the key coming up would repeat it on every frame.
   */
  release(now: number): void {
    for (const held of this.#held.values()) {
      held.released ??= held.wanted;
      held.wanted = held.neutral;
    }
    this.#flush(now);
  }

  resume(): void {
    for (const held of this.#held.values()) held.released = undefined;
  }

  /** Sends the held inputs again, for when the server may not have them. */
  resend(): void {
    for (const held of this.#held.values()) held.sent = undefined;
  }

  /** Sends a command, after the inputs that were set before it, and returns its number. */
  command(name: string, value: unknown, now: number): number {
    const { commands } = this.#schema;
    const entry = find(commands, "command", name);
    const bytes = encode(entry, value);
    this.#flush(now);
    this.#write(now, commandTag, [this.#epoch, ++this.#commands, commands.indexOf(entry)], bytes);
    return this.#commands;
  }

  poll(now: number): void {
    for (const held of this.#pending()) if (now >= this.#turn(held)) this.#writeInput(held, now);
    if (now >= this.#sentAt + ackEveryMs) this.#write(now, ackTag, [], []);
  }

  #pending(): Held[] {
    return [...this.#held.values()].filter((held) => !equal(held.wanted, held.sent));
  }

  #turn(held: Held): number {
    return held.sentAt + 1000 / Math.min(this.#tickRate, maxInputRate, maxTotalInputRate / this.#held.size);
  }

  #flush(now: number): void {
    for (const held of this.#pending()) this.#writeInput(held, now);
  }

  #writeInput(held: Held, now: number): void {
    held.sent = held.wanted;
    held.sentAt = now;
    this.#write(now, inputTag, [this.#epoch, ++this.#inputs, held.type], held.wanted);
  }

  #write(now: number, tag: number, header: number[], value: number[]): void {
    const out = [tag];
    for (const n of [this.ack, ...header]) uvarint(out, n);
    this.#sentAt = now;
    this.#send(new Uint8Array(out.concat(value)));
  }
}
