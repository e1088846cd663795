import type { Frame } from "../codec/frames.js";
import { resendMs, type Sender } from "./sender.js";
import type { NetworkStats } from "./stats.js";
import type { ClientWorld } from "./world.js";

/** How early an act should reach the server. */
const marginMs = 5;
/** With more loss than this, acts are sent early enough to be resent once. */
const lossThreshold = 0.002;

/**
 * Updates the connection's measurements from a frame, and restarts prediction from it. The frame
 * must already be in the view.
 */
export function updateTiming(
  { view, prediction, info }: ClientWorld,
  frame: Frame,
  sender: Sender,
  stats: NetworkStats,
  now: number,
): void {
  const pingSentAt = sender.onFrame(frame, info.tickRate, now);
  if (pingSentAt !== undefined) stats.addRoundTrip(now - pingSentAt);
  if (sender.sendDatagram) stats.addFrame(frame);
  view.timeline.lossy = stats.loss > lossThreshold;
  const margin = marginMs + (view.timeline.lossy ? resendMs : 0);
  const path = { pace: view.timeline.pace, roundTrip: stats.roundTrip, margin };
  const corrected = prediction.onFrame(frame.tick, pingSentAt, path, now);
  if (corrected) stats.corrections++;
}
