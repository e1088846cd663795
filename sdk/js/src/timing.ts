import type { Frame } from "./frames.js";
import type { Meter } from "./meter.js";
import type { Place } from "./place.js";
import { repeatMs, type Uplink } from "./uplink.js";

const marginMs = 5; // by which an act is meant to be early
const lossy = 0.002; // with more loss than this, it is early enough to be repeated once

/** Learns what a frame tells of the link, and has prediction start afresh from it. The view has the frame already. */
export function keepTime(
  { view, prediction, world }: Place,
  frame: Frame,
  uplink: Uplink,
  meter: Meter,
  now: number,
): void {
  const probedAt = uplink.hear(frame, world.tickRate);
  if (probedAt !== undefined) meter.trip(now - probedAt);
  if (uplink.sendDatagram) meter.count(frame);
  view.timeline.lossy = meter.loss > lossy;
  const margin = marginMs + (view.timeline.lossy ? repeatMs : 0);
  const path = { pace: view.timeline.pace, roundTrip: meter.roundTrip, margin };
  if (prediction.arrive(frame.tick, probedAt, path, now)) meter.corrections++;
}
