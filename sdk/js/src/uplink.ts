import { uvarint } from "./encode.js";
import type { Head } from "./frames.js";

export type SendBytes = (message: Uint8Array<ArrayBuffer>) => void;

const ackTag = 1;
const leaveTag = 4;
const datagramTag = 6;

const maxDatagram = 1024; // Firefox's maxDatagramSize, which is below the server's
const probeNumbers = 127; // so that each takes one byte
const streamProbeMs = 250;
const datagramProbeMs = 110; // no multiple of a usual tick, so that probes meet all its phases
const restMs = 1000; // without a frame, after which the world is taken to be paused
const landmarkRate = 7; // the least in a second, and half the most
/** How soon an act is sent again, until a frame says that it has come. */
export const repeatMs = 15;
const repeatForMs = 1000; // a sleeping world sends no frame, and by then the stream has brought the act

/**
 * The way to the server over one connection. Acts go on the stream, and their copies in datagrams too if there are
 * any. Acks say what has come, and the frame that repeats an ack's probe tells how long the way is.
 */
export class Uplink {
  /** What has come: a count of updates and their parts, and the newest landmark. */
  readonly receipt = { updates: 0, epoch: 0, tick: 0 };
  readonly sendDatagram: SendBytes | undefined;
  /** Whether the server holds an input that is not neutral, which silence would release. */
  pressed = false;

  readonly #send: SendBytes;
  readonly #copies: number[][] = []; // of the acts after those taken
  readonly #probes: number[] = []; // when each number was last sent
  #taken = 0;
  #probe = 0;
  #probeAt: number;
  #repeatAt = Infinity;
  #actedAt = 0;
  #told = { updates: -1, epoch: 0, tick: 0 }; // as of the last poll that sent anything
  #movedAt: number; // when the receipt was last seen to have a new frame

  constructor(send: SendBytes, sendDatagram: SendBytes | undefined, now: number) {
    this.#send = send;
    this.sendDatagram = sendDatagram;
    this.#probeAt = this.#movedAt = now;
  }

  /** The time at which `poll` next has something to send. */
  get due(): number {
    return Math.min(this.#probeAt, this.#repeatAt);
  }

  act(tag: number, header: number[], value: number[], now: number): void {
    const message = pack(tag, this.receipt.updates, ...header).concat(value);
    if (this.sendDatagram) {
      this.#copies.push(message);
      this.#repeatAt = this.#actedAt = now;
    }
    this.#send(new Uint8Array(message));
  }

  leave(): void {
    this.#send(new Uint8Array(pack(leaveTag, this.receipt.updates)));
  }

  /**
   * Takes a frame's head, and returns when the probe that it repeats was sent. Only landmarks are acknowledged, and they
   * are the same ticks for every client, so the server has few baselines to code against.
   */
  hear({ tick, taken, probe }: Head, tickRate: number): number | undefined {
    const apart = 2 ** Math.max(Math.floor(Math.log2(tickRate / landmarkRate)), 0);
    const landmark = !this.receipt.tick || Math.floor(tick / apart) > Math.floor(this.receipt.tick / apart);
    if (landmark) this.receipt.tick = tick;
    this.#taken += this.#copies.splice(0, taken - this.#taken).length;
    if (!this.#copies.length) this.#repeatAt = Infinity;
    if (landmark && this.sendDatagram) this.#repeatAt = 0;
    return this.#probes[probe];
  }

  poll(now: number): void {
    if (now < this.due) return;
    const { updates, epoch, tick } = this.receipt;
    if (epoch !== this.#told.epoch || tick !== this.#told.tick) this.#movedAt = now;
    if (now - this.#movedAt > restMs && updates === this.#told.updates && !this.pressed && !this.#copies.length) {
      this.#probeAt = now + streamProbeMs; // there is nothing to say, and no frame to repeat a probe
      return;
    }
    this.#told = { updates, epoch, tick };
    const probe = now < this.#probeAt ? 0 : this.#nextProbe(now);
    if (!this.sendDatagram) {
      this.#send(new Uint8Array(pack(ackTag, updates, probe)));
      return;
    }
    const out = pack(datagramTag, updates, epoch, tick, probe, this.#taken);
    const bare = out.length;
    for (const copy of this.#copies) {
      if (out.length + 2 + copy.length > maxDatagram) break;
      uvarint(out, copy.length);
      out.push(...copy);
    }
    // Behind an act that is too large for a datagram, there is nothing to repeat for now.
    this.#repeatAt = out.length > bare && now < this.#actedAt + repeatForMs ? now + repeatMs : Infinity;
    this.sendDatagram(new Uint8Array(out));
  }

  #nextProbe(now: number): number {
    this.#probe = (this.#probe % probeNumbers) + 1;
    this.#probes[this.#probe] = now;
    this.#probeAt = now + (this.sendDatagram ? datagramProbeMs : streamProbeMs);
    return this.#probe;
  }
}

function pack(tag: number, ...numbers: number[]): number[] {
  const out = [tag];
  for (const n of numbers) uvarint(out, n);
  return out;
}
