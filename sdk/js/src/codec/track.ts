import type { Reader } from "./reader.js";

/**
 * The value of a smooth field through time. It is `value` at `tick`. In each later tick, `accel` is
 * added to the rate, and then the rate to the value. The unit is 1/128 of the field's precision.
 */
export class Track {
  readonly tick: number;
  readonly value: number;
  readonly rate: number;
  readonly accel: number;

  constructor(tick: number, value: number, rate: number, accel = 0) {
    this.tick = tick;
    this.value = value;
    this.rate = rate;
    this.accel = accel;
  }

  at(tick: number): number {
    const n = tick - this.tick;
    return this.value + this.rate * n + this.accel * ((n * (n + 1)) / 2);
  }
}

export const zeroTrack = new Track(0, 0, 0);

const curveGrains = [1, 2, 8, 16];

/** Reads the track that replaces `old` in the update for `tick`. */
export function readTrack(r: Reader, old: Track, tick: number): Track {
  const curvesOn = old.accel !== 0 && r.bit();
  // The server does not build on a curve that has run too far while the client was stalled.
  const base = old.accel === 0 || curvesOn || r.bit() ? old : zeroTrack;
  const value = base.at(tick);
  const rate = base.rate + base.accel * (tick - base.tick);
  if (!curvesOn) {
    // A line's rate and miss each start with a bit that chooses a coarse code or an exact one.
    const newRate = r.bit()
      ? 64 * (Math.trunc(rate / 64) + r.signed(r.small(0)))
      : r.signed(r.small(12));
    const coarse = r.bit();
    const miss = coarse ? 64 * r.signed(r.small(0)) : r.signed(r.wide());
    // An exact miss of 0 announces a curve.
    if (coarse || miss) return new Track(tick, value - rate + newRate + miss, newRate);
  }
  const grain = curveGrains[r.bits(2)] as number;
  const accel = base.accel + grain * r.signed(r.small(4));
  const newRate = rate + grain * r.signed(r.small(3));
  return new Track(tick, value + (r.bit() ? 32 : grain) * r.signed(r.small(2)), newRate, accel);
}
