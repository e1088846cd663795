/** A time between two updates that followed one another. */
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

// The arrivals that the delay is learnt from: the last two seconds, within these counts.
const windowMs = 2000;
const minArrivals = 8;
const maxArrivals = 256;

/** A pace that is this many times another is a change, and not jitter. */
export const changedPace = 1.25;

const drawnMs = 100; // for so long a drawn frame is what the player sees
const marginMs = 15; // kept in hand beyond the worst lateness seen
const maxJitterMs = 250; // later than this is a stall, which is not worth waiting for
const steerMs = 400; // roughly how long an error in the delay takes to go
const maxSteer = 0.2; // the most that the screen's speed differs from the server's
const maxBehindMs = 500; // further behind than this, the screen jumps
const maxSkipped = 8; // ticks; a gap longer than both this and a second is jumped, not glided over

/**
 * Decides which moment the screen shows: a playhead, in ticks, that runs just far enough behind the updates never to
 * run out of them. It is steered when an update arrives and runs straight in between, so how often the game draws
 * makes no difference. It never goes back, and never passes the newest update.
 */
export class Timeline {
  /** The playhead is never again before this tick. */
  oldest = 0;
  /** The server's ticks a millisecond, which is less than its rate in slow motion. */
  pace: number;
  /** Whether frames get lost, so that just one is kept in hand, however many have been lately. */
  lossy = false;

  readonly #tickRate: number;
  #arrivals: Arrival[] = []; // oldest first; ticks strictly rise
  #start = 0; // the playhead at the last arrival
  #speed = 0; // ticks a millisecond since then
  #drawn = { tick: 0, time: -Infinity };

  constructor(tickRate: number) {
    this.#tickRate = tickRate;
    this.pace = tickRate / 1000;
  }

  arrive(tick: number, now: number): void {
    const last = this.#arrivals.at(-1);
    if (tick === last?.tick) return;
    if (!last || tick - last.tick > Math.max(maxSkipped, this.#tickRate)) {
      this.#arrivals = [{ tick, time: now }];
      this.#start = this.oldest = tick;
      return;
    }
    const playhead = this.#playhead(now);
    // A frame's time can be a little before the arrival that precedes its drawing, so keep the last stretch too.
    this.oldest = Math.max(this.oldest, this.#start);
    this.#remember({ tick, time: now });

    const pace = this.#pace();
    this.pace = pace;
    const target = this.#target(pace, now, last.tick);
    this.#start = target - playhead > pace * maxBehindMs ? target : playhead;
    const steer = (target - this.#start) / Math.max(pace * steerMs, 2 * (tick - last.tick));
    this.#speed = pace * (1 + Math.min(Math.max(steer, -maxSteer), maxSteer));
  }

  /** The moment to draw at the time `now`. */
  moment(now: number): Moment {
    const tick = this.#playhead(now);
    this.oldest = tick;
    this.#drawn = { tick, time: now };
    const index = this.#arrivals.findLastIndex((arrival) => arrival.tick <= tick);
    const from = this.#arrivals[index]?.tick ?? tick;
    const to = this.#arrivals[index + 1]?.tick ?? from;
    return { from, to, fraction: to > from ? (tick - from) / (to - from) : 0 };
  }

  /** The moment that the player has before their eyes, in ticks. */
  seen(now: number): number {
    return now - this.#drawn.time < drawnMs ? this.#drawn.tick : this.#playhead(now);
  }

  #playhead(now: number): number {
    const last = this.#arrivals.at(-1);
    if (!last) return 0;
    return Math.max(Math.min(this.#start + this.#speed * (now - last.time), last.tick), this.oldest);
  }

  #remember(arrival: Arrival): void {
    const arrivals = this.#arrivals;
    arrivals.push(arrival);
    const recent = arrivals.findIndex(({ time }) => time >= arrival.time - windowMs);
    arrivals.splice(0, Math.max(Math.min(recent, arrivals.length - minArrivals), arrivals.length - maxArrivals));
    this.oldest = Math.max(this.oldest, (arrivals[0] as Arrival).tick);
  }

  // The end of slow motion is followed at once, or the player's acts would be late meanwhile.
  #pace(): number {
    const full = this.#tickRate / 1000;
    if (this.#arrivals.length < minArrivals) return full;
    const [usual, recent] = [paceOf(this.#arrivals), paceOf(this.#arrivals.slice(-minArrivals))];
    return Math.min(recent > usual * changedPace ? recent : usual, full);
  }

  // The furthest that a steady playhead could be now without having had to wait for any recent update.
  #target(pace: number, now: number, previous: number): number {
    const arrivals = this.#arrivals;
    const gaps = arrivals.slice(1).map(({ tick }, i) => tick - (arrivals[i] as Arrival).tick);
    // Two losses in a row foretell no more of them, and waiting for that would take the rewind past its cap.
    const oneLost = 2 * median([...gaps]);
    const waits = arrivals
      .slice(1)
      .map(({ tick, time }, i) => tick - (this.lossy ? oneLost : (gaps[i] as number)) + pace * (now - time));
    const furthest = Math.min(previous, ...waits);
    return Math.max(furthest, previous - pace * maxJitterMs) - pace * marginMs;
  }
}

// A median, so that a burst is ignored.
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
