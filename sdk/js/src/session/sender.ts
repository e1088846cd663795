import { writeUvarint } from "../codec/encode.js";
import type { FrameHeader } from "../codec/frames.js";

export type SendBytes = (message: Uint8Array<ArrayBuffer>) => void;

const ackTag = 1;
const leaveTag = 4;
const datagramTag = 6;

/** This is Firefox's maxDatagramSize, which is below the server's limit. */
const maxDatagram = 1024;
/** Ping numbers go from 1 to this, so that each takes one byte. */
const maxPingNumber = 127;
const streamPingMs = 250;
/**
 * This is not a multiple of any usual tick length, so that pings arrive at every phase of a tick.
 */
const datagramPingMs = 110;
/** After this long without a frame, the world is taken to be paused. */
const idleMs = 1000;
/** There are from this many to twice as many keyframes in a second. */
const minKeyframeRate = 7;
/** How soon an act is resent in another datagram, unless a frame confirms that it has arrived. */
export const resendMs = 15;
/**
 * How many more datagrams are sent for an act's sake after its first. All three are seldom lost, and
 * the act goes on riding along with the acks.
 */
const maxResends = 2;
/** A frame that is this late has met a stall. */
const stallMs = 50;

/**
 * Writes the client's messages on one connection. Every act (an input or a command) goes on the
 * stream, and is also copied into datagrams if the transport has them. Acks tell the server what
 * has arrived. An ack may carry a ping, which the server echoes in a frame to measure the round trip.
 */
export class Sender {
  /** What to acknowledge: the count of updates and their parts, and the newest keyframe. */
  readonly ack = { updates: 0, epoch: 0, tick: 0 };
  sendDatagram: SendBytes | undefined;
  /** Whether the server has an input that is not neutral. It would release that if acks stopped. */
  inputHeld = false;

  readonly #send: SendBytes;
  /** Whether the server judges the link by the acks, and so must hear of each stall at once. */
  readonly #reportsStalls: boolean;
  /** The encoded acts that no frame has confirmed yet, oldest first. Only datagrams use them. */
  readonly #unconfirmed: number[][] = [];
  /** When each ping number was last sent. */
  readonly #pingSentAt: number[] = [];
  /** How many of this connection's acts come before those in #unconfirmed. */
  #confirmed = 0;
  #lastPing = 0;
  /** When the next ping is due. */
  #pingAt: number;
  /** When an ack is due ahead of the next ping: to resend acts, or for a keyframe or a stall. */
  #ackAt = Infinity;
  #resendsLeft = 0;
  #lastFrameAt = 0;
  /** The last ack that was sent. */
  #lastAck = { updates: -1, epoch: 0, tick: 0 };
  /** When `poll` last found a new keyframe to acknowledge. */
  #ackAdvancedAt: number;

  constructor(
    send: SendBytes,
    sendDatagram: SendBytes | undefined,
    now: number,
    reportsStalls = false,
  ) {
    this.#send = send;
    this.#reportsStalls = reportsStalls;
    this.sendDatagram = sendDatagram;
    this.#pingAt = now;
    this.#ackAdvancedAt = now;
  }

  /** The time at which `poll` next has something to send. */
  get due(): number {
    return Math.min(this.#pingAt, this.#ackAt);
  }

  /** Starts or stops using datagrams. The acts so far are left to the stream. */
  useDatagrams(sendDatagram?: SendBytes): void {
    this.sendDatagram = sendDatagram;
    this.#confirmed += this.#unconfirmed.splice(0).length;
  }

  sendAct(tag: number, header: number[], value: number[], now: number): void {
    const message = pack(tag, this.ack.updates, ...header).concat(value);
    if (this.sendDatagram) {
      this.#unconfirmed.push(message);
      this.#ackAt = now;
      this.#resendsLeft = maxResends;
    } else {
      this.#confirmed++;
    }
    this.#send(new Uint8Array(message));
  }

  leave(): void {
    this.#send(new Uint8Array(pack(leaveTag, this.ack.updates)));
  }

  /**
   * Notes what a frame confirms, and returns when the ping that it echoes was sent, if any.
   *
   * Only keyframes are acknowledged. A keyframe is the first frame received in each run of 2^n
   * ticks. Most clients therefore acknowledge the same ticks, and the server has few baselines to
   * encode against.
   */
  onFrame(frame: FrameHeader, tickRate: number, now: number): number | undefined {
    const { tick, actsReceived, ping } = frame;
    const interval = 2 ** Math.max(Math.floor(Math.log2(tickRate / minKeyframeRate)), 0);
    const isKeyframe =
      !this.ack.tick || Math.floor(tick / interval) > Math.floor(this.ack.tick / interval);
    if (isKeyframe) this.ack.tick = tick;
    const confirmed = this.#unconfirmed.splice(0, actsReceived - this.#confirmed);
    this.#confirmed += confirmed.length;
    if (!this.#unconfirmed.length) this.#ackAt = Infinity;
    const stalled = this.#reportsStalls && now - this.#lastFrameAt > 1000 / tickRate + stallMs;
    this.#lastFrameAt = now;
    if (this.sendDatagram ? isKeyframe : stalled) this.#ackAt = 0;
    return this.#pingSentAt[ping];
  }

  /** Sends an ack if one is due. */
  poll(now: number): void {
    if (now < this.due) return;
    this.#ackAt = Infinity;
    const { updates, epoch, tick } = this.ack;
    if (epoch !== this.#lastAck.epoch || tick !== this.#lastAck.tick) this.#ackAdvancedAt = now;
    const paused = now - this.#ackAdvancedAt > idleMs;
    const nothingToSay =
      updates === this.#lastAck.updates && !this.inputHeld && !this.#unconfirmed.length;
    if (paused && nothingToSay) {
      // A ping would be of no use either, since no frame would echo it.
      this.#pingAt = now + streamPingMs;
      return;
    }
    this.#lastAck = { updates, epoch, tick };
    const ping = now < this.#pingAt ? 0 : this.#nextPing(now);
    if (this.sendDatagram) this.sendDatagram(this.#nextDatagram(ping, now));
    else this.#send(new Uint8Array(pack(ackTag, updates, ping)));
  }

  /** Builds an ack with as many unconfirmed acts as fit, and schedules their next resend. */
  #nextDatagram(ping: number, now: number): Uint8Array<ArrayBuffer> {
    const { updates, epoch, tick } = this.ack;
    const out = pack(datagramTag, updates, epoch, tick, ping, this.#confirmed);
    const headerLength = out.length;
    for (const act of this.#unconfirmed) {
      if (out.length + 2 + act.length > maxDatagram) break;
      writeUvarint(out, act.length);
      out.push(...act);
    }
    // If the oldest act is too large for a datagram, nothing is resent until it is confirmed.
    if (out.length > headerLength && this.#resendsLeft > 0) {
      this.#resendsLeft--;
      this.#ackAt = now + resendMs;
    }
    return new Uint8Array(out);
  }

  #nextPing(now: number): number {
    this.#lastPing = (this.#lastPing % maxPingNumber) + 1;
    this.#pingSentAt[this.#lastPing] = now;
    this.#pingAt = now + (this.sendDatagram ? datagramPingMs : streamPingMs);
    return this.#lastPing;
  }
}

function pack(tag: number, ...numbers: number[]): number[] {
  const out = [tag];
  for (const n of numbers) writeUvarint(out, n);
  return out;
}
