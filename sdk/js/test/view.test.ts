import { expect, onTestFinished, test, vi } from "vitest";
import { add, afresh, at, bytes, change, enter, flip, handOver, plus, remove, Stage, same, track } from "./stage.js";

const ids = (entities: { id: number }[]) => entities.map(({ id }) => id);

test("an entity has the components of all its records, and the resources' holder is not one", () => {
  const s = new Stage();
  s.update({
    0: [add(2, { score: [plus(5)] })],
    1: [add(1, { clock: [flip, same, plus(45)] })],
    2: [add(2, { position: at(10) }), add(2 ** 45, { position: at(20), "gold-coin": [] })],
  });
  expect(s.client.view("position", "score")).toEqual([{ id: 2, position: { x: 10, y: 0 }, score: { coins: 5 } }]);
  expect(ids(s.client.view())).toEqual([2, 2 ** 45]);
  expect(s.client.entity(1)).toBeUndefined();
  expect(s.client.resource("clock")).toEqual({ paused: true, since: 0, elapsed: 45 });
});

test("leaves that were never sent are zero, and the rest change one by one", () => {
  const s = new Stage();
  const leaves = new Array(15).fill(same);
  s.update({ 1: [add(2, { every: leaves })] });
  const zero = s.client.entity(2)?.every;
  expect(zero).toMatchObject({ on: false, big: 0n, single: 0, mood: "calm", text: "", maybe: null, moods: [] });

  s.update({
    1: [
      change(0, {
        every: leaves
          .with(0, flip)
          .with(10, bytes(2, 104, 105))
          .with(14, plus(-3)),
      }),
    ],
  });
  expect(s.client.entity(2)?.every).toEqual({ ...zero, on: true, text: "hi", pair: [{ n: 0 }, { n: -3 }] });
});

test("changing what the view gave does not change the view", () => {
  const s = new Stage();
  s.update({ 1: [add(2, { every: new Array(15).fill(same) })] });
  s.client.view("every")[0].every.moods.push("cross");
  expect(s.client.entity(2)?.every?.moods).toEqual([]);
});

test("moving between slots is neither an add nor a remove, whichever slot comes first", () => {
  const s = new Stage();
  s.update({ 2: [add(2, { position: at(10) })] });
  const log = s.watch("position");
  s.update({ 2: [remove(0)], 10: [handOver(7, 0)] }); // round the corner of the layer
  s.update({ 7: [handOver(6, 0)], 10: [remove(0)] });
  s.update({ 7: [afresh], 12: [add(2, { position: at(10) })] });
  expect(s.client.closed).toBeUndefined();
  expect(log).toEqual(["add 2"]);
});

test("an entity that leaves the view and returns has no trace of what it was", () => {
  const s = new Stage();
  const log = s.watch("position");
  s.update({ 2: [add(5, { position: at(10, 1), score: [plus(3)] })] });
  s.update({ 2: [remove(0)] });
  expect(s.client.entity(5)).toBeUndefined();
  s.update({ 2: [add(5, { position: at(500) })] });
  expect(s.client.entity(5)).toEqual({ id: 5, position: { x: 500, y: 0 } });
  expect(log).toEqual(["add 5", "remove 5", "add 5"]);
});

test("an entity that takes another's place is one removal and one addition, and does not glide", () => {
  const s = new Stage();
  s.update({ 2: [add(5, { position: at(10) })] });
  const log = s.watch("position");
  s.update({ 2: [remove(0), add(6, { position: at(90) })] });
  expect(log).toEqual(["add 5", "remove 5", "add 6"]);
  expect(s.client.view("position")).toEqual([{ id: 6, position: { x: 90, y: 0 } }]);
});

test("callbacks follow their components only", () => {
  const s = new Stage();
  s.update({ 2: [add(2, { position: at(0) })] });
  const log = s.watch("score");
  s.update({ 2: [change(0, { position: [same, same], score: [plus(1)] })] });
  s.update({ 2: [change(0, { position: [track(1), same], score: [same] })] });
  s.update({ 2: [change(0, { position: [same, same], score: [plus(1)] })] });
  s.update({ 2: [change(0, { position: [same, same] })] });
  expect(log).toEqual(["add 2", "change 2", "remove 2"]);
});

test("steady movement is a change on every update, though nothing is sent, until unsubscribed", () => {
  const s = new Stage();
  s.update({ 2: [add(2, { position: at(10, 2) })] });
  const steps: number[][] = [];
  const stop = s.client.onChange("position", (now, before) => steps.push([before.position.x, now.position.x]));
  s.update();
  s.update({}, { ticks: 4 });
  stop();
  s.update();
  expect(steps).toEqual([
    [10, 12],
    [12, 20],
  ]);
});

test("a callback added by another hears of each entity once", () => {
  const s = new Stage();
  const seen: number[] = [];
  const stop = s.client.onAdd("score", () => {
    stop();
    s.client.onAdd("score", ({ id }) => seen.push(id));
  });
  s.update({ 1: [add(2, { score: [same] }), add(3, { score: [same] })] });
  expect(seen).toEqual([2, 3]);
});

test("a callback that throws is reported, and the rest still run", () => {
  const report = vi.fn();
  vi.stubGlobal("reportError", report);
  onTestFinished(() => void vi.unstubAllGlobals());
  const s = new Stage();
  s.client.onAdd("score", () => {
    throw new Error("the game's own");
  });
  const log = s.watch("score");
  s.update({ 1: [add(2, { score: [same] })] });
  expect([log, s.client.closed, report.mock.calls.length]).toEqual([["add 2"], undefined, 1]);
});

test("entering another world replaces the view, and the old world's updates are ignored", () => {
  const s = new Stage();
  s.update({ 1: [add(2, { score: [same] })] });
  const log = s.watch("score");
  s.say({ ...enter, epoch: 2, kind: "cave", self: 9 });
  s.update({ 1: [add(3, { score: [same] })] }, { epoch: 1 });
  s.update({ 1: [add(9, { score: [same] })] }, { epoch: 2, ticks: 7 });
  expect(log).toEqual(["add 2", "remove 2", "add 9"]);
  expect([s.client.world.kind, s.client.self, s.client.tick]).toEqual(["cave", 9, 7]);
});

test("world time runs from the clock resource, and stops in a pause", () => {
  const s = new Stage();
  s.update({ 1: [add(1, { clock: [same, plus(100), plus(30)] })] }, { ticks: 130 });
  expect(s.client.time).toBe(2000);
  s.update({ 1: [change(0, { clock: [flip, same, plus(31)] })] });
  s.update({}, { ticks: 300 });
  expect(s.client.time).toBe(2033);
});

test("a misspelt name is refused, with the names that there are", () => {
  const { client } = new Stage();
  expect(() => client.view("place" as "position")).toThrow('no component "place"; it has: position, score');
  expect(() => client.onMessage("yell" as "shout", () => {})).toThrow('no message "yell"');
});

test("children follow their parent as they come, move and go, in order of id", () => {
  const s = new Stage();
  s.update({ 0: [add(9, { parent: [plus(2)], score: [same] })], 1: [add(4, { parent: [plus(2)] })] });
  expect([ids(s.client.children(2)), ids(s.client.children(2, "score"))]).toEqual([[4, 9], [9]]);
  s.update({ 0: [change(0, { parent: [plus(2)] })] });
  expect([ids(s.client.children(2)), ids(s.client.children(4))]).toEqual([[4], [9]]);
  s.update({ 0: [remove(0)] });
  expect(s.client.children(4)).toEqual([]);
});

test("a view follows entities that gain and lose components, in the order that they came", () => {
  const s = new Stage();
  s.update({ 1: [add(5, { position: at(0) }), add(7, { position: at(0), score: [same] })] });
  const views = () => [ids(s.client.view("score")), ids(s.client.view())];
  expect(views()).toEqual([[7], [5, 7]]);
  s.update({ 1: [add(3, { score: [same] }), change(0, { position: [same, same], score: [same] })] });
  expect(views()).toEqual([
    [5, 7, 3],
    [5, 7, 3],
  ]);
  s.update({ 1: [remove(0), change(1, { position: [same, same] })] });
  expect(views()).toEqual([[5], [5, 7]]);
});

test("an entity at rest is a new copy in each read, and shows its next change", () => {
  const s = new Stage();
  s.update({ 1: [add(2, { position: at(10), score: [plus(1)] })] });
  const [first] = s.client.view("position", "score");
  first.position.x = 99;
  first.score.coins = 99;
  expect(s.client.entity(2)).toEqual({ id: 2, position: { x: 10, y: 0 }, score: { coins: 1 } });

  const next = (...operations: number[][]) => {
    s.pass(1000 / 30);
    s.update({ 1: operations });
    return s.client.view("position", "score")[0];
  };
  expect(next(change(0, { position: [track(0, 8), same], score: [plus(1)] })).score.coins).toBe(2);
  const way = Array.from({ length: 5 }, () => next().position.x);
  expect(way[0]).toBeLessThan(18);
  expect(way.at(-1)).toBe(18);
});
