import { type Command, Commands } from "./commands.js";
import { decode } from "./decode.js";
import { encode } from "./encode.js";
import { neutral } from "./neutral.js";
import { equal } from "./part.js";
import type { Place } from "./place.js";
import { Reader } from "./reader.js";
import { type Entry, find, type Schema } from "./schema.js";
import type { Uplink } from "./uplink.js";

interface Held {
  readonly name: string;
  wanted: number[];
  sent?: number[] | undefined; // what the server has, if that is known
  turn: number; // when it may next be sent, but for the burst
  released?: number[] | undefined; // what was held when the player went away
}

const inputTag = 2;
const commandTag = 3;
const timedTag = 16; // added to either
const seenUnits = 64; // in a tick

const predictedBurst = 2; // changes of an input that need not wait their turn, so that two keys at once both show at once
const maxInFlight = 256; // commands; the server would refuse more as busy
const maxBytesInFlight = 65_536; // of their values, so that acks never wait long behind them
const maxInputRate = 60; // a second, for each input
const maxTotalInputRate = 200; // a second, for all inputs
const maxActRate = 400; // a second, for inputs and commands together; the server allows more
const maxByteRate = 131_072;
const burstMs = 2000; // this much of the last two may be spent ahead

/**
 * Decides what goes to the server and when: commands, and inputs at no more than the rate that counts. It lasts
 * from one connection to the next.
 */
export class Outbox {
  readonly commands = new Commands();
  /** The highest number of a command that has been sent. */
  lastSent = 0;
  /** There is one from a connection's welcome on. */
  uplink: Uplink | undefined;
  /** Whether the connection has had an enter, which inputs and commands wait for. */
  entered = false;

  readonly #held = new Map<string, Held>();
  #schema: Pick<Schema, "inputs" | "commands"> = { inputs: [], commands: [] };
  #place: Place | undefined; // of the last enter
  #inputs = 0;
  #given = 0; // the last command that the server had taken before this connection, or was sent on it
  #opensAt = -Infinity; // when the allowance of acts and bytes next has room

  /** The time at which `poll` next has something to send. */
  get due(): number {
    const turn = this.#nextCommand() ? -Infinity : Math.min(...this.#pending().map((held) => this.#turn(held)));
    return Math.min(this.uplink?.due ?? Infinity, Math.max(turn, this.#opensAt));
  }

  welcome(schema: Schema, uplink: Uplink): void {
    this.#schema = schema;
    this.uplink = uplink;
    this.entered = false;
  }

  /** On a new connection, the commands above the last that the server has `taken` go again. */
  enter(place: Place, taken: number): void {
    if (!this.entered) this.#given = taken;
    this.entered = true;
    this.#place = place;
    this.resend();
  }

  disconnect(): void {
    this.uplink = undefined;
    this.entered = false;
  }

  /** Sets an input, for `poll` to send. */
  hold(name: string, value: unknown): void {
    const wanted = encode(this.#input(name), value);
    const held = this.#held.get(name) ?? { name, wanted, turn: -Infinity };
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
      held.wanted = this.#neutral(held);
    }
    this.#flush(now);
    this.uplink?.poll(now);
  }

  resume(): void {
    for (const held of this.#held.values()) held.released = undefined;
  }

  /** Sends the held inputs again, for when the server may not have them. */
  resend(): void {
    for (const held of this.#held.values()) held.sent = undefined;
  }

  /** Keeps a command, for `poll` to send, until it is answered. Returns its number. */
  command(name: string, value: unknown, settle: Command["settle"], now: number): number {
    const entry = find(this.#schema.commands, "command", name);
    const { epoch = 0, view } = this.#place ?? {};
    return this.commands.add({ name, value: encode(entry, value), epoch, seen: view?.timeline.seen(now) ?? 0, settle });
  }

  poll(now: number): void {
    this.#sendCommands(now);
    if (now >= this.#opensAt) {
      for (const held of this.#pending()) if (now >= this.#turn(held)) this.#writeInput(held, now);
    }
    this.uplink?.poll(now);
  }

  #input(name: string): Entry {
    return find(this.#schema.inputs, "input", name);
  }

  #neutral({ name, wanted }: Held): number[] {
    const entry = this.#input(name);
    return encode(entry, neutral(entry.type, decode(new Reader(new Uint8Array(wanted)), entry.type)));
  }

  #pending(): Held[] {
    return this.entered ? [...this.#held.values()].filter((held) => !equal(held.wanted, held.sent)) : [];
  }

  get #inputGap(): number {
    return 1000 / Math.min(this.#place?.world.tickRate ?? 1, maxInputRate, maxTotalInputRate / this.#held.size);
  }

  #turn(held: Held): number {
    return held.turn - (this.#place?.prediction.active ? predictedBurst * this.#inputGap : 0);
  }

  #flush(now: number): void {
    for (const held of this.#pending()) this.#writeInput(held, now);
  }

  #writeInput(held: Held, now: number): void {
    held.sent = held.wanted;
    const pressed = [...this.#held.values()].some((input) => !equal(input.wanted, this.#neutral(input)));
    if (this.uplink) this.uplink.pressed = pressed;
    // One that went out of turn, before a command, is not paid for later.
    const gap = this.#inputGap;
    held.turn = now < this.#turn(held) ? held.turn : Math.max(held.turn, now) + gap;
    const act = { name: held.name, value: held.wanted, epoch: this.#place?.epoch ?? 0, seen: 0 };
    this.#write(inputTag, ++this.#inputs, act, now);
  }

  /** Returns the first command that has not been sent, unless it must wait for earlier answers. */
  #nextCommand(): [number, Command] | undefined {
    let [count, bytes] = [0, 0];
    for (const [number, command] of this.commands.unanswered) {
      if (!this.entered || ++count > maxInFlight || bytes >= maxBytesInFlight) break;
      if (number > this.#given) return [number, command];
      bytes += command.value.length;
    }
    return undefined;
  }

  #sendCommands(now: number): void {
    for (let next = this.#nextCommand(); next && now >= this.#opensAt; next = this.#nextCommand()) {
      const [number, command] = next;
      this.#flush(now); // the inputs that were set before a command go before it
      this.#given = number;
      this.lastSent = Math.max(this.lastSent, number);
      this.#write(commandTag, number, command, now);
    }
  }

  #write(tag: number, number: number, { name, value, epoch, seen }: Omit<Command, "settle">, now: number): void {
    const command = tag === commandTag ? number : undefined;
    const entries = command ? this.#schema.commands : this.#schema.inputs;
    const entry = find(entries, command ? "command" : "input", name);
    const prediction = epoch === this.#place?.epoch ? this.#place.prediction : undefined;
    const tick = prediction?.stamp(now) ?? 0;
    prediction?.act({ tick, name, command, value: decode(new Reader(new Uint8Array(value)), entry.type) }, now);

    const cost = 1000 * Math.max(1 / maxActRate, value.length / maxByteRate);
    this.#opensAt = Math.max(this.#opensAt, now - burstMs) + cost;

    const times = tick || seen ? [tick, Math.round(seen * seenUnits)] : [];
    this.uplink?.act(
      times.length ? tag + timedTag : tag,
      [epoch, number, entries.indexOf(entry), ...times],
      value,
      now,
    );
  }
}
