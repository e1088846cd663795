import { decode } from "../codec/decode.js";
import { encode } from "../codec/encode.js";
import { neutral } from "../codec/neutral.js";
import { Reader } from "../codec/reader.js";
import { type Entry, find, type Schema } from "../codec/schema.js";
import { equal } from "../equal.js";
import { type Command, PendingCommands } from "./commands.js";
import type { Sender } from "./sender.js";
import type { ClientWorld } from "./world.js";

/** The state of one input. Its values are encoded. */
interface HeldInput {
  readonly name: string;
  /** The value that the game last set. */
  value: number[];
  /** The value that the server has, if that is known. */
  sent?: number[] | undefined;
  /** When the input may next be sent, not counting the burst that prediction allows. */
  nextSendAt: number;
  /** The value that it had when the page lost focus. It is cleared when focus returns. */
  released?: number[] | undefined;
}

const inputTag = 2;
const commandTag = 3;
/** Added to inputTag or commandTag if the act carries its target tick and `seenTick`. */
const timedTag = 16;
const seenUnitsPerTick = 64;

/**
 * While predicting, this many changes of an input may be sent early, so that two keys pressed
 * together both show at once.
 */
const predictedBurst = 2;
/** How many commands may be sent and unanswered. The server would refuse more as "busy". */
const maxInFlight = 256;
/** How many bytes the commands in flight may hold, so that acks never wait long behind them. */
const maxBytesInFlight = 65_536;
/** How many times a second each input may be sent. */
const maxInputRate = 60;
/** How many times a second all inputs together may be sent. */
const maxTotalInputRate = 200;
/** How many inputs and commands may be sent in a second. The server's limit is higher. */
const maxActRate = 400;
/** How many bytes of values may be sent in a second. */
const maxByteRate = 131_072;
/** A burst may use up this much time's worth of maxActRate and maxByteRate at once. */
const burstMs = 2000;

/**
 * Decides when each act, which is an input or a command, is sent to the server. It keeps within
 * the server's rate limits, and outlives connections, so that nothing is lost in a reconnect.
 */
export class SendQueue {
  readonly commands = new PendingCommands();
  /** The highest number of a command that has been sent. */
  lastSent = 0;
  /** The current connection's sender. It is set from the welcome until the disconnect. */
  sender: Sender | undefined;
  /** Whether the current connection has had an enter. Acts wait until it has. */
  entered = false;

  readonly #inputs = new Map<string, HeldInput>();
  #schema: Pick<Schema, "inputs" | "commands"> = { inputs: [], commands: [] };
  /** The world of the last enter. */
  #world: ClientWorld | undefined;
  #lastInputNumber = 0;
  /** Commands up to this number were sent on this connection, or received on an earlier one. */
  #sentThrough = 0;
  /** When the limits on acts and bytes next allow something to be sent. */
  #rateLimitEndsAt = -Infinity;

  /** The time at which `poll` next has something to send. */
  get due(): number {
    const inputTimes = this.#unsentInputs().map((held) => this.#earliestSend(held));
    const readyAt = this.#nextCommand() ? -Infinity : Math.min(...inputTimes);
    return Math.min(this.sender?.due ?? Infinity, Math.max(readyAt, this.#rateLimitEndsAt));
  }

  welcome(schema: Schema, sender: Sender): void {
    this.#schema = schema;
    this.sender = sender;
    this.entered = false;
  }

  /**
   * Starts sending to a world. On a new connection, the commands numbered above `lastReceived` are
   * sent again.
   */
  enter(world: ClientWorld, lastReceived: number): void {
    if (!this.entered) this.#sentThrough = lastReceived;
    this.entered = true;
    this.#world = world;
    this.resendInputs();
  }

  disconnect(): void {
    this.sender = undefined;
    this.entered = false;
  }

  /** Sets an input's value. `poll` sends it. */
  setInput(name: string, input: unknown): void {
    const value = encode(this.#inputType(name), input);
    const held = this.#inputs.get(name) ?? { name, value, nextSendAt: -Infinity };
    this.#inputs.set(name, held);
    if (equal(value, held.released)) return;
    held.value = value;
    held.released = undefined;
  }

  /**
   * Sets every input to neutral, because the page has lost focus. It sends them at once, since the
   * page's timers may be about to slow down. Until `resumeInputs`, setting an input to its old
   * value does nothing: a game that missed the keyup would otherwise set it on every animation
   * frame.
   */
  releaseInputs(now: number): void {
    for (const held of this.#inputs.values()) {
      held.released ??= held.value;
      held.value = this.#neutral(held);
    }
    this.#flushInputs(now);
    this.sender?.poll(now);
  }

  resumeInputs(): void {
    for (const held of this.#inputs.values()) held.released = undefined;
  }

  /** Marks every input as unsent, for when the server may not have its value. */
  resendInputs(): void {
    for (const held of this.#inputs.values()) held.sent = undefined;
  }

  /**
   * Queues a command and returns its number. `poll` sends it, and it is kept until it is answered.
   */
  command(name: string, value: unknown, settle: Command["settle"], now: number): number {
    const entry = find(this.#schema.commands, "command", name);
    const { epoch = 0, view } = this.#world ?? {};
    return this.commands.add({
      name,
      value: encode(entry, value),
      epoch,
      seenTick: view?.timeline.seenTick(now) ?? 0,
      settle,
    });
  }

  poll(now: number): void {
    this.#sendCommands(now);
    if (now >= this.#rateLimitEndsAt) {
      for (const held of this.#unsentInputs()) {
        if (now >= this.#earliestSend(held)) this.#sendInput(held, now);
      }
    }
    this.sender?.poll(now);
  }

  #inputType(name: string): Entry {
    return find(this.#schema.inputs, "input", name);
  }

  #neutral({ name, value }: HeldInput): number[] {
    const entry = this.#inputType(name);
    return encode(entry, neutral(entry.type, decodeBytes(value, entry)));
  }

  #unsentInputs(): HeldInput[] {
    if (!this.entered) return [];
    return [...this.#inputs.values()].filter((held) => !equal(held.value, held.sent));
  }

  get #inputIntervalMs(): number {
    const tickRate = this.#world?.info.tickRate ?? 1;
    return 1000 / Math.min(tickRate, maxInputRate, maxTotalInputRate / this.#inputs.size);
  }

  #earliestSend(held: HeldInput): number {
    const burst = this.#world?.prediction.active ? predictedBurst : 0;
    return held.nextSendAt - burst * this.#inputIntervalMs;
  }

  /** Sends every unsent input now, regardless of the rate limits. */
  #flushInputs(now: number): void {
    for (const held of this.#unsentInputs()) this.#sendInput(held, now);
  }

  #sendInput(held: HeldInput, now: number): void {
    held.sent = held.value;
    const anyHeld = [...this.#inputs.values()].some(
      (input) => !equal(input.value, this.#neutral(input)),
    );
    if (this.sender) this.sender.inputHeld = anyHeld;
    // An input that was flushed early does not delay its next send.
    if (now >= this.#earliestSend(held)) {
      held.nextSendAt = Math.max(held.nextSendAt, now) + this.#inputIntervalMs;
    }
    const act = {
      name: held.name,
      value: held.value,
      epoch: this.#world?.epoch ?? 0,
      seenTick: 0,
    };
    this.#lastInputNumber++;
    this.#sendAct(inputTag, this.#lastInputNumber, act, now);
  }

  /** Returns the first command that has not been sent, unless it must wait for earlier answers. */
  #nextCommand(): [number, Command] | undefined {
    if (!this.entered) return undefined;
    let count = 0;
    let bytes = 0;
    for (const [number, command] of this.commands.unanswered) {
      count++;
      if (count > maxInFlight || bytes >= maxBytesInFlight) break;
      if (number > this.#sentThrough) return [number, command];
      bytes += command.value.length;
    }
    return undefined;
  }

  #sendCommands(now: number): void {
    while (now >= this.#rateLimitEndsAt) {
      const next = this.#nextCommand();
      if (!next) return;
      const [number, command] = next;
      // Inputs that were set before a command must reach the server before it.
      this.#flushInputs(now);
      this.#sentThrough = number;
      this.lastSent = Math.max(this.lastSent, number);
      this.#sendAct(commandTag, number, command, now);
    }
  }

  /** Sends an input or a command, tells prediction about it, and charges it to the rate limits. */
  #sendAct(
    tag: number,
    number: number,
    { name, value, epoch, seenTick }: Omit<Command, "settle">,
    now: number,
  ): void {
    const command = tag === commandTag ? number : undefined;
    const entries = command ? this.#schema.commands : this.#schema.inputs;
    const entry = find(entries, command ? "command" : "input", name);
    const prediction = epoch === this.#world?.epoch ? this.#world.prediction : undefined;
    const tick = prediction?.targetTick(now) ?? 0;
    prediction?.addAct({ tick, name, command, value: decodeBytes(value, entry) }, now);

    const cost = 1000 * Math.max(1 / maxActRate, value.length / maxByteRate);
    this.#rateLimitEndsAt = Math.max(this.#rateLimitEndsAt, now - burstMs) + cost;

    const times = tick || seenTick ? [tick, Math.round(seenTick * seenUnitsPerTick)] : [];
    const header = [epoch, number, entries.indexOf(entry), ...times];
    this.sender?.sendAct(times.length ? tag + timedTag : tag, header, value, now);
  }
}

/** Decodes an encoded value, which gives it as the server will see it, rounding included. */
function decodeBytes(bytes: number[], { type }: Entry): unknown {
  return decode(new Reader(new Uint8Array(bytes)), type);
}
