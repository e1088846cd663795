// This program times the client in a world that is one large cell. BenchmarkView, in Go, runs it
// with the number of entities, the number of sorts of entity, and the speed of those that never
// turn. It reads the times that this prints.
import { add, at, change, plus, remove, Stage, same, small, track, update } from "./stage.js";

declare const process: { argv: string[] };

const [count, sortCount, speed] = process.argv.slice(-3).map(Number);
const movers = 100;
const rounds = 300;

/** The components that each sort of entity has beside its position. */
const sorts = [
  { score: [plus(3)] },
  { "gold-coin": [] },
  { score: [plus(9)], facing: [track(0, 1, 0.01)] },
  { facing: [track(0, 2, 0.01)], teleports: [plus(1)] },
  {},
  { score: [plus(1)], teleports: [plus(2)], "gold-coin": [] },
].slice(0, sortCount);

/** Returns a function that gives each operation of a chunk the code for its skipped records. */
function skipCoder(): (skipped: number, operation: number[]) => number[] {
  let usual = count >> 3;
  return (skipped, operation) => {
    const code = small(skipped, 32 - Math.clz32(usual));
    usual = Math.min((3 * usual + skipped) >> 2, count >> 3);
    return [...operation.slice(0, 2), ...code, ...operation.slice(3)];
  };
}

/** Turns every mover, which are spread over the cell, and replaces the cell's last entity. */
function nextUpdate(round: number): Uint8Array {
  const gap = count / movers - 1;
  const skipping = skipCoder();
  const turns = Array.from({ length: movers }, (_, i) => {
    const position = [track(((round + i) % 5) + 1), same];
    return skipping(i ? gap : 0, change(0, { position }));
  });
  const newcomer = add(count + round + 2, { position: at(round) });
  return update({ 1: [...turns, skipping(gap - 1, remove(0)), newcomer] });
}

const stage = new Stage();
const entities = Array.from({ length: count }, (_, i) =>
  add(i + 2, { position: at(i / 8, speed), ...sorts[i % sorts.length] }),
);
stage.update({ 1: entities });

const times = { update: [] as number[], view: [] as number[] };
for (let round = 0; round < rounds; round++) {
  const message = nextUpdate(round);
  stage.now += 1000 / 30;
  const start = performance.now();
  stage.session.receive(message, stage.now);
  const updated = performance.now();
  const seen = stage.client.view("position");
  times.update.push(updated - start);
  times.view.push(performance.now() - updated);
  if (stage.client.closed || seen.length !== count) throw stage.client.closed ?? new Error("entities are missing");
}
const median = (all: number[]) => all.sort((a, b) => a - b)[all.length >> 1];
console.log(median(times.update), median(times.view));
