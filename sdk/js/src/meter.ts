import type { Head } from "./frames.js";
import type { Transport } from "./socket.js";

/** How the connection is doing. */
export interface Network {
  transport: Transport;
  /** In milliseconds. */
  roundTrip: number;
  /** The share of recent frames that never came, from 0 to 1. A WebSocket delays them instead. */
  loss: number;
  /** Received, without the transport's own headers. */
  bytesPerSecond: number;
  /** How far the other entities on screen are behind the newest frame, in milliseconds. */
  buffer: number;
  /** How many frames so far have found the player elsewhere than predicted. */
  corrections: number;
}

const keptTrips = 12;
const lossFrames = 100; // roughly how many the loss is taken over
const bytesMs = 1000;

/** Measures what comes from the server. */
export class Meter {
  loss = 0;
  corrections = 0;

  #trips: number[] = [];
  #count: number | undefined;
  #bytes = 0; // fading, so that it stands for the last bytesMs
  #bytesAt = 0;

  /** The shortest of late, since a probe also waits for a tick. */
  get roundTrip(): number {
    return this.#trips.length ? Math.min(...this.#trips) : 0;
  }

  /** Follows a new connection. */
  reset(): void {
    this.loss = 0;
    this.#count = undefined;
  }

  bytesPerSecond(now: number): number {
    return this.#bytes * Math.exp((this.#bytesAt - now) / bytesMs);
  }

  receive(bytes: number, now: number): void {
    this.#bytes = this.bytesPerSecond(now) + bytes;
    this.#bytesAt = now;
  }

  trip(ms: number): void {
    this.#trips = [...this.#trips.slice(1 - keptTrips), ms];
  }

  /** Follows a frame of a connection on which frames can be lost. */
  count({ count = 0 }: Head): void {
    const lost = (count - (this.#count ?? count - 1) - 1) & 255;
    const kept = 1 - 1 / lossFrames;
    this.loss = (1 - (1 - this.loss) * kept ** lost) * kept;
    this.#count = count;
  }
}
