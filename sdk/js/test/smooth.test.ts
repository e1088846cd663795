import { expect, test } from "vitest";
import { layoutOf, Track } from "../src/codec/record.js";
import type { Entry } from "../src/codec/schema.js";
import { History } from "../src/view/history.js";
import schema from "./sample.json";
import { add, at, change, plus, random, Stage, same, track } from "./stage.js";

interface Run {
  tickRate?: number;
  screenRate?: number;
  /** The server's real speed, where 1 is full. */
  speed?: number;
  /** The ticks from one update to the next. */
  every?: number;
  jitterMs?: number;
  /** From and to, in milliseconds: updates due meanwhile all arrive at the end. */
  stall?: [number, number];
}

/** Draws an entity that moves 1 a tick, and returns each frame's speed (1 is right) and lag, after settling. */
function draw({ tickRate = 30, screenRate = 60, speed = 1, every = 1, jitterMs = 0, stall = [0, 0] }: Run) {
  const s = new Stage(tickRate);
  const rand = random(7);
  const tickMs = 1000 / tickRate / speed;
  const settleMs = Math.max(5000, 12 * every * tickMs);
  s.update({ 2: [add(2, { position: at(0, 1) })] });

  const frames: { speed: number; lagMs: number }[] = [];
  let [sent, arrives, x] = [every, every * tickMs, 0];
  for (let now = 0; now < 2 * settleMs; now += 1000 / screenRate) {
    while (arrives <= now) {
      s.now = arrives;
      s.update({}, { ticks: every });
      sent += every;
      arrives = Math.max(arrives, sent * tickMs + rand() * jitterMs);
      if (arrives > stall[0] && arrives < stall[1]) arrives = stall[1];
    }
    s.now = now;
    const drawn = s.client.view("position")[0].position.x;
    expect(drawn).toBeGreaterThanOrEqual(x);
    if (now > settleMs) frames.push({ speed: ((drawn - x) * tickMs * screenRate) / 1000, lagMs: now - drawn * tickMs });
    x = drawn;
  }
  return { frames, updateMs: every * tickMs };
}

test.each<Run>([
  {},
  { screenRate: 144 },
  { screenRate: 24 },
  { tickRate: 1 },
  { tickRate: 5, jitterMs: 40 },
  { tickRate: 120 },
  { tickRate: 120, jitterMs: 40 },
  { jitterMs: 20 },
  { jitterMs: 80 },
  { speed: 0.8 },
  { speed: 0.25, jitterMs: 20 },
  { every: 2 },
  { every: 8, jitterMs: 20 },
  { stall: [200, 1000] },
])("movement is even, and only as late as it must be, with %o", (run) => {
  const { frames, updateMs } = draw(run);
  const speeds = frames.map(({ speed }) => speed);
  expect(Math.min(...speeds)).toBeGreaterThan(0.85);
  expect(Math.max(...speeds)).toBeLessThan(1.15);
  expect(Math.max(...frames.map(({ lagMs }) => lagMs))).toBeLessThan(updateMs + 1.5 * (run.jitterMs ?? 0) + 25);
});

/** Plays one update a tick, with the given chunks for slot 2, and returns what `read` gave on each frame. */
function play(chunks: Record<number, number[][]>, read: (s: Stage) => number | undefined): number[] {
  const s = new Stage();
  const seen: number[] = [];
  for (let tick = 0; tick < 20; tick++) {
    s.update(chunks[tick] ? { 2: chunks[tick] } : {});
    for (let frame = 0; frame < 4; frame++, s.now += 1000 / 120) seen.push(read(s) as number);
  }
  return seen;
}

const x = (s: Stage) => s.client.entity(2)?.position?.x;
const between = (values: number[], low: number, high: number) => values.filter((v) => v > low && v < high);

test("a sudden move is glided over, unless it is a teleport", () => {
  const position = [track(0, 100), same];
  const start = [add(2, { position: at(0) })];
  expect(between(play({ 0: start, 10: [change(0, { position })] }, x), 0, 100)).not.toEqual([]);

  const jumps = {
    0: start,
    5: [change(0, { position, teleports: [plus(1)] })],
    10: [change(0, { position, teleports: [plus(1)] })],
  };
  expect([...new Set(play(jumps, x))]).toEqual([0, 100, 200]);
});

test("an angle turns the short way round", () => {
  const turns = { 0: [add(2, { facing: [track(0, 3, 0.01)] })], 10: [change(0, { facing: [track(0, -6, 0.01)] })] };
  const angles = play(turns, (s) => s.client.entity(2)?.facing?.angle);
  expect(between(angles, -3, 3)).toEqual([]);
  expect(between(angles, 3, 2 * Math.PI - 3)).not.toEqual([]);
});

test("when updates stop, nothing runs on past the last one; after a long gap the present shows at once", () => {
  const s = new Stage();
  s.update({ 2: [add(2, { position: at(0, 1) })] });
  s.update();
  s.now += 10_000;
  expect(x(s)).toBe(1);
  s.update({}, { ticks: 300 });
  expect(x(s)).toBe(301);
});

test("a page that has not drawn for minutes shows the present at once", () => {
  const s = new Stage();
  s.update({ 2: [add(2, { position: at(0, 1) })] });
  for (let tick = 1; tick <= 9000; tick++) {
    s.now += 1000 / 30;
    s.update();
  }
  expect(x(s)).toBeGreaterThan(8997);
  expect(s.session.world.view.timeline.oldest).toBeGreaterThan(8990);
});

test("history forgets what the screen can no longer show", () => {
  const layout = layoutOf(schema.components[0] as Entry);
  const part = (tick: number) => ({ layout, leaves: [new Track(tick, tick * 1024, 0), new Track(0, 0, 0)] });
  const history = new History(0, part(0));
  for (let tick = 1; tick <= 100; tick++) history.add(tick, part(tick), tick - 3);
  expect(history.valueAt({ from: 0, to: 0, fraction: 0 })).toEqual({ x: 97, y: 0 });
});
