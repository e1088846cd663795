import { type Command, Commands } from "./commands.js";
import { encode, neutral, uvarint } from "./encode.js";
import { equal } from "./part.js";
import { type Entry, find, type Schema } from "./schema.js";

interface Held {
  readonly name: string;
  wanted: number[];
  sent?: number[] | undefined; // what the server has, if that is known
  sentAt: number;
  released?: number[] | undefined; // what was held when the player went away
}

const ackTag = 1;
const inputTag = 2;
const commandTag = 3;
const leaveTag = 4;

const ackEveryMs = 250;
const maxInFlight = 256; // commands; the server would refuse more as busy
const maxInputRate = 60; // a second, for each input
const maxTotalInputRate = 200; // which leaves a third of the server's allowance for commands

/**
 * Decides what goes to the server and when: acks, commands, and inputs at no more than the rate that counts. It lasts
 * from one connection to the next.
 */
export class Outbox {
  readonly commands = new Commands();
  /** The count of updates received on this connection, which every message carries. */
  ack = 0;
  /** The highest number of a command that has been sent. */
  lastSent = 0;
  /** Acks need a welcome, and inputs and commands an enter. */
  phase: "away" | "welcomed" | "entered" = "away";

  readonly #send: (message: Uint8Array<ArrayBuffer>) => void;
  readonly #held = new Map<string, Held>();
  #schema: Pick<Schema, "inputs" | "commands"> = { inputs: [], commands: [] };
  #epoch = 0;
  #tickRate = 1;
  #inputs = 0;
  #given = 0; // the last command that the server had taken before this connection, or was sent on it
  #sentAt = 0;

  constructor(send: (message: Uint8Array<ArrayBuffer>) => void) {
    this.#send = send;
  }

  /** The time at which `poll` next has something to send. */
  get due(): number {
    if (this.phase === "away") return Infinity;
    return Math.min(this.#sentAt + ackEveryMs, ...this.#pending().map((held) => this.#turn(held)));
  }

  welcome(schema: Schema, now: number): void {
    this.phase = "welcomed";
    this.ack = 0;
    this.#schema = schema;
    this.#sentAt = now;
  }

  /** On a new connection, the commands above the last that the server has `taken` go again. */
  enter(epoch: number, tickRate: number, taken: number): void {
    if (this.phase !== "entered") this.#given = taken;
    this.phase = "entered";
    this.#epoch = epoch;
    this.#tickRate = tickRate;
    this.resend();
  }

  leave(): void {
    if (this.phase !== "away") this.#write(this.#sentAt, leaveTag, [], []);
  }

  /** Sets an input, for `poll` to send. */
  hold(name: string, value: unknown): void {
    const wanted = encode(this.#input(name), value);
    const held = this.#held.get(name) ?? { name, wanted, sentAt: -Infinity };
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
      const entry = this.#input(held.name);
      held.wanted = encode(entry, neutral(entry.type));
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

  /** Keeps a command until it is answered, and sends it if it can. */
  command(name: string, value: unknown, settle: Command["settle"], now: number): void {
    const entry = find(this.#schema.commands, "command", name);
    const command = { name, value: encode(entry, value), epoch: this.#epoch, settle };
    this.commands.add(command);
    this.#sendCommands(now);
  }

  poll(now: number): void {
    this.#sendCommands(now);
    for (const held of this.#pending()) if (now >= this.#turn(held)) this.#writeInput(held, now);
    if (this.phase !== "away" && now >= this.#sentAt + ackEveryMs) this.#write(now, ackTag, [], []);
  }

  #input(name: string): Entry {
    return find(this.#schema.inputs, "input", name);
  }

  #pending(): Held[] {
    return this.phase === "entered" ? [...this.#held.values()].filter((held) => !equal(held.wanted, held.sent)) : [];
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
    const type = this.#schema.inputs.indexOf(this.#input(held.name));
    this.#write(now, inputTag, [this.#epoch, ++this.#inputs, type], held.wanted);
  }

  #sendCommands(now: number): void {
    if (this.phase !== "entered") return;
    let count = 0;
    for (const [number, command] of this.commands.unanswered) {
      if (++count > maxInFlight) return;
      if (number > this.#given) this.#writeCommand(number, command, now);
    }
  }

  // The inputs that were set before a command go before it.
  #writeCommand(number: number, { name, value, epoch }: Command, now: number): void {
    const { commands } = this.#schema;
    this.#flush(now);
    this.#given = number;
    this.lastSent = Math.max(this.lastSent, number);
    this.#write(now, commandTag, [epoch, number, commands.indexOf(find(commands, "command", name))], value);
  }

  #write(now: number, tag: number, header: number[], value: number[]): void {
    const out = [tag];
    for (const n of [this.ack, ...header]) uvarint(out, n);
    this.#sentAt = now;
    this.#send(new Uint8Array(out.concat(value)));
  }
}
