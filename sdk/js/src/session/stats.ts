import type { FrameHeader } from "../codec/frames.js";
import type { Transport } from "../transport/socket.js";

/** Measurements of the connection. See `client.network`. */
export interface Network {
  transport: Transport;
  /** The shortest recent round trip to the server, in milliseconds. */
  roundTrip: number;
  /**
   * The share of recent updates that were lost, from 0 to 1. It is 0 on a WebSocket, which delays
   * updates instead of losing them.
   */
  loss: number;
  /** The bytes received in a second, not counting the transport's own headers. */
  bytesPerSecond: number;
  /** How far the other entities on screen are behind the newest update, in milliseconds. */
  buffer: number;
  /** How many updates so far have put the player somewhere other than predicted. */
  corrections: number;
}

const maxRoundTrips = 12;
/** Roughly how many frames the loss is averaged over. */
const lossWindowFrames = 100;
const bytesWindowMs = 1000;

/** Measures the round trip, loss and bandwidth of what the server sends. */
export class NetworkStats {
  loss = 0;
  corrections = 0;

  #roundTrips: number[] = [];
  /** The counter in the header of the last frame. */
  #lastCount: number | undefined;
  /** A sum that decays exponentially, so that it approximates the bytes of the last second. */
  #bytes = 0;
  #bytesAt = 0;

  /** The shortest recent round trip. Longer ones include time spent waiting for a tick. */
  get roundTrip(): number {
    return this.#roundTrips.length ? Math.min(...this.#roundTrips) : 0;
  }

  /** Restarts the measurement of loss, for a new connection or transport. */
  reset(): void {
    this.loss = 0;
    this.#lastCount = undefined;
  }

  bytesPerSecond(now: number): number {
    return this.#bytes * Math.exp((this.#bytesAt - now) / bytesWindowMs);
  }

  addBytes(bytes: number, now: number): void {
    this.#bytes = this.bytesPerSecond(now) + bytes;
    this.#bytesAt = now;
  }

  addRoundTrip(ms: number): void {
    this.#roundTrips = [...this.#roundTrips.slice(1 - maxRoundTrips), ms];
  }

  /** Updates the loss from the gap in the frames' counter. Call it only if frames can be lost. */
  addFrame({ count }: FrameHeader): void {
    if (count === undefined) return;
    const previous = this.#lastCount ?? count - 1;
    const lost = (count - previous - 1) & 255;
    const decay = 1 - 1 / lossWindowFrames;
    // This is a moving average, to which each lost frame adds a 1 and this frame adds a 0.
    this.loss = (1 - (1 - this.loss) * decay ** lost) * decay;
    this.#lastCount = count;
  }
}
