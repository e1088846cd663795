/** A moment between two consecutive updates, whose ticks are `from` and `to`. */
export interface Moment {
  from: number;
  to: number;
  /** From 0 at `from` to 1 at `to`. */
  fraction: number;
}

interface Arrival {
  tick: number;
  time: number;
}

// The delay is estimated from the arrivals of the last two seconds, within these counts.
const windowMs = 2000;
const minArrivals = 8;
const maxArrivals = 256;

/** A pace that is this many times another is a real change of speed, and not jitter. */
export const paceChangeRatio = 1.25;

/** For this long after an animation frame is drawn, it is taken to be what the player sees. */
const drawnMs = 100;
/** Extra delay beyond the worst lateness that has been seen. */
const marginMs = 15;
/** An update that is later than this met a stall, which is not worth buffering for. */
const maxJitterMs = 250;
/** Roughly how long an error in the delay takes to correct. */
const correctionMs = 400;
/** The largest fraction by which the playhead's speed may differ from the server's. */
const maxSpeedChange = 0.2;
/** A playhead that is further behind its target than this jumps to it. */
const maxBehindMs = 500;
/** A gap between updates that is longer than both this and a second is jumped, not interpolated. */
const maxSkippedTicks = 8;

/**
 * Decides which moment the screen shows. That moment, the playhead, is a fractional tick. It runs
 * just far enough behind the updates that it never runs out of them. Its speed is adjusted only
 * when an update arrives, so how often the game draws makes no difference. It never goes backward,
 * and never passes the newest update.
 */
export class Timeline {
  /** The playhead will never again be before this tick, so older history can be dropped. */
  oldest = 0;
  /** The server's speed in ticks a millisecond. In slow motion it is below the tick rate. */
  pace: number;
  /** Whether frames are being lost. If so, the delay allows for exactly one lost frame. */
  lossy = false;

  readonly #tickRate: number;
  /** The recent arrivals, oldest first. Their ticks strictly increase. */
  #arrivals: Arrival[] = [];
  /** The playhead when the last frame arrived. */
  #startTick = 0;
  /** The playhead's speed since the last frame, in ticks a millisecond. */
  #speed = 0;
  /** The playhead and the time of the last call to `moment`. */
  #drawn = { tick: 0, time: -Infinity };

  constructor(tickRate: number) {
    this.#tickRate = tickRate;
    this.pace = tickRate / 1000;
  }

  /** Steers the playhead when the frame for `tick` arrives. */
  onFrame(tick: number, now: number): void {
    const last = this.#arrivals.at(-1);
    if (tick === last?.tick) return;
    if (!last || tick - last.tick > Math.max(maxSkippedTicks, this.#tickRate)) {
      this.#arrivals = [{ tick, time: now }];
      this.#startTick = tick;
      this.oldest = tick;
      return;
    }
    const playhead = this.#playhead(now);
    // An animation frame's time can be slightly before an update that arrived ahead of its drawing,
    // so the stretch since the previous update must stay available.
    this.oldest = Math.max(this.oldest, this.#startTick);
    this.#remember({ tick, time: now });

    const pace = this.#measurePace();
    this.pace = pace;
    const target = this.#targetTick(pace, now, last.tick);
    const tooFarBehind = target - playhead > pace * maxBehindMs;
    this.#startTick = tooFarBehind ? target : playhead;
    const speedChange =
      (target - this.#startTick) / Math.max(pace * correctionMs, 2 * (tick - last.tick));
    this.#speed = pace * (1 + Math.min(Math.max(speedChange, -maxSpeedChange), maxSpeedChange));
  }

  /** Returns the moment to draw at the time `now`. */
  moment(now: number): Moment {
    const tick = this.#playhead(now);
    this.oldest = tick;
    this.#drawn = { tick, time: now };
    const index = this.#arrivals.findLastIndex((arrival) => arrival.tick <= tick);
    const from = this.#arrivals[index]?.tick ?? tick;
    const to = this.#arrivals[index + 1]?.tick ?? from;
    return { from, to, fraction: to > from ? (tick - from) / (to - from) : 0 };
  }

  /** Returns the fractional tick that the player is looking at. */
  seenTick(now: number): number {
    return now - this.#drawn.time < drawnMs ? this.#drawn.tick : this.#playhead(now);
  }

  #playhead(now: number): number {
    const last = this.#arrivals.at(-1);
    if (!last) return 0;
    return Math.max(
      Math.min(this.#startTick + this.#speed * (now - last.time), last.tick),
      this.oldest,
    );
  }

  #remember(arrival: Arrival): void {
    const arrivals = this.#arrivals;
    arrivals.push(arrival);
    const expired = arrivals.findIndex(({ time }) => time >= arrival.time - windowMs);
    const removable = Math.min(expired, arrivals.length - minArrivals);
    arrivals.splice(0, Math.max(removable, arrivals.length - maxArrivals));
    this.oldest = Math.max(this.oldest, (arrivals[0] as Arrival).tick);
  }

  /**
   * Estimates the server's speed. A speed-up, as at the end of slow motion, is followed at once,
   * since the player's acts would otherwise arrive late.
   */
  #measurePace(): number {
    const full = this.#tickRate / 1000;
    if (this.#arrivals.length < minArrivals) return full;
    const usual = paceOf(this.#arrivals);
    const recent = paceOf(this.#arrivals.slice(-minArrivals));
    return Math.min(recent > usual * paceChangeRatio ? recent : usual, full);
  }

  /**
   * Returns the furthest that a steady playhead could be now without having had to wait for any
   * recent update. `previous` is the tick of the update before the newest.
   */
  #targetTick(pace: number, now: number, previous: number): number {
    const arrivals = this.#arrivals;
    const gaps = arrivals.slice(1).map(({ tick }, i) => tick - (arrivals[i] as Arrival).tick);
    // Allow for only one loss. Two in a row do not predict more, and buffering for them would put
    // the player further behind than the server's lag compensation reaches.
    const gapWithOneLoss = 2 * median([...gaps]);
    const limits = arrivals
      .slice(1)
      .map(
        ({ tick, time }, i) =>
          tick - (this.lossy ? gapWithOneLoss : (gaps[i] as number)) + pace * (now - time),
      );
    const furthest = Math.min(previous, ...limits);
    return Math.max(furthest, previous - pace * maxJitterMs) - pace * marginMs;
  }
}

/**
 * Returns the ticks a millisecond of some arrivals. It takes a median, so that a burst is ignored.
 */
function paceOf(arrivals: Arrival[]): number {
  const paces = arrivals.slice(arrivals.length >> 1).map((later, i) => {
    const earlier = arrivals[i] as Arrival;
    return (later.tick - earlier.tick) / (later.time - earlier.time);
  });
  return median(paces);
}

function median(values: number[]): number {
  return values.sort((a, b) => a - b)[values.length >> 1] as number;
}
