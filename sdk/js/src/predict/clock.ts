import { paceChangeRatio } from "../view/timeline.js";

/** Pings older than this are forgotten. */
const windowMs = 3000;
/** A ping that is this much slower than the median met a stall, which is not worth allowing for. */
const maxSpreadMs = 120;
/** How far the clock may be ahead of the newest frame. The server holds an act no longer. */
const maxLeadMs = 1000;
/** Roughly how long an error takes to correct. A clock that is further behind than this jumps. */
const correctionMs = 500;
/**
 * How much faster than the server the clock may run. It may nearly stop, but never runs backward.
 */
const maxSpeedUp = 0.25;

/** What has been measured about the path to the server. */
export interface PathEstimate {
  /** The server's speed, in ticks a millisecond. */
  pace: number;
  /** In milliseconds. */
  roundTrip: number;
  /** How many milliseconds early an act should arrive, which leaves time to resend it. */
  margin: number;
}

/**
 * Decides which moment prediction shows. That moment, the playhead, is a fractional tick. It runs
 * just far enough ahead of the server that an act sent now arrives before the playhead's next
 * whole tick.
 */
export class PredictionClock {
  #pings: { tick: number; sentAt: number; pace: number }[] = [];
  /** The playhead when the last frame arrived. */
  #startTick = 0;
  #startedAt = 0;
  /** The playhead's speed in ticks a millisecond. It is 0 at first and during a pause. */
  #speed = 0;
  #minTick = 0;
  #maxTick = 0;

  /** Records that a ping sent at `sentAt` reached the server in time for `tick`. */
  addPing(tick: number, sentAt: number, pace: number): void {
    this.#pings.push({ tick, sentAt, pace });
  }

  /**
   * Stops the clock at a tick. The paused world may go to sleep, so the pings no longer say
   * anything about its timing.
   */
  pause(tick: number): void {
    this.#pings = [];
    this.#startTick = tick;
    this.#minTick = tick;
    this.#maxTick = tick;
    this.#speed = 0;
  }

  /** Steers the playhead when the frame for `tick` arrives. */
  onFrame(tick: number, now: number, { pace, roundTrip, margin }: PathEstimate): void {
    // Drop old pings, and those from before the server sped up.
    this.#pings = this.#pings.filter(
      (ping) => now - ping.sentAt < windowMs && pace < ping.pace * paceChangeRatio,
    );
    // Each ping predicts which tick a message sent now would reach.
    const reached = this.#pings
      .map((ping) => ping.tick + pace * (now - ping.sentAt))
      .sort((a, b) => a - b);
    const median = reached[reached.length >> 1] ?? tick + pace * roundTrip;
    // A ping waits at the server for the next tick. The slowest of several has waited for most of
    // one, hence the half tick that is taken off.
    const slowest = Math.min(reached.at(-1) ?? median, median + pace * maxSpreadMs);
    const target = slowest - 0.5 + pace * margin;

    const current = this.at(now);
    const error = (target - current) / (pace * correctionMs);
    const jumps = !this.#speed || error > 1;
    const adjustment = jumps ? 0 : Math.min(Math.max(error, -0.99), maxSpeedUp);
    this.#startTick = jumps ? target : current;
    this.#speed = pace * (1 + adjustment);
    this.#startedAt = now;
    this.#minTick = tick;
    this.#maxTick = tick + pace * maxLeadMs;
  }

  /** Returns the playhead at a time. */
  at(now: number): number {
    const tick = this.#startTick + this.#speed * (now - this.#startedAt);
    return Math.min(Math.max(tick, this.#minTick), this.#maxTick);
  }
}
