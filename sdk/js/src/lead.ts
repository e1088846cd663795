import { changedPace } from "./timeline.js";

const windowMs = 3000;
const maxSpreadMs = 120; // a probe this much later than the usual met a stall, which is not worth running ahead for
const maxLeadMs = 1000; // of the newest frame; the server would not hold an act for longer
const steerMs = 500; // roughly how long an error takes to go; if it is further behind than this, it jumps
const maxHurry = 0.25; // it may slow to a crawl, but never goes back

/** What is known of the way to the server. Times are in milliseconds, and the pace in ticks a millisecond. */
export interface Path {
  pace: number;
  roundTrip: number;
  /** To keep in hand, for an act that has to be repeated. */
  margin: number;
}

/**
 * The moment that prediction shows: a playhead, in ticks, that runs just far enough ahead of the server for what is
 * sent now to be there before the next whole tick.
 */
export class Lead {
  #probes: { tick: number; sentAt: number; pace: number }[] = [];
  #start = 0; // the playhead at the last arrival
  #startedAt = 0;
  #speed = 0;
  #newest = 0;
  #furthest = 0;

  /** Says that a probe reached the server in time for a tick. */
  note(tick: number, sentAt: number, pace: number): void {
    this.#probes.push({ tick, sentAt, pace });
  }

  /** Stands still at a tick. The server may now sleep, so what was learnt of its clock is forgotten. */
  pause(tick: number): void {
    this.#probes = [];
    this.#start = this.#newest = this.#furthest = tick;
    this.#speed = 0;
  }

  arrive(tick: number, now: number, { pace, roundTrip, margin }: Path): void {
    this.#probes = this.#probes.filter((probe) => now - probe.sentAt < windowMs && pace < probe.pace * changedPace);
    const reached = this.#probes.map((probe) => probe.tick + pace * (now - probe.sentAt)).sort((a, b) => a - b);
    const usual = reached[reached.length >> 1] ?? tick + pace * roundTrip;
    // A probe waits for its tick, and the latest of several has waited for most of one.
    const target = Math.min(reached.at(-1) ?? usual, usual + pace * maxSpreadMs) - 0.5 + pace * margin;

    const here = this.at(now);
    const error = (target - here) / (pace * steerMs);
    const jumps = !this.#speed || error > 1;
    this.#start = jumps ? target : here;
    this.#speed = pace * (1 + (jumps ? 0 : Math.min(Math.max(error, -0.99), maxHurry)));
    this.#startedAt = now;
    this.#newest = tick;
    this.#furthest = tick + pace * maxLeadMs;
  }

  at(now: number): number {
    return Math.min(Math.max(this.#start + this.#speed * (now - this.#startedAt), this.#newest), this.#furthest);
  }
}
