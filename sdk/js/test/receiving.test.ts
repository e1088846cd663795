import { expect, test } from "vitest";
import { add, at, bytes, change, handOver, plus, random, remove, result, Stage, same, shout, update } from "./stage.js";

test("messages wait for their first handler, the newest 256 of those since joining, and for no later one", () => {
  const s = new Stage();
  s.update();
  s.update({}, { reliable: Array.from({ length: 300 }, (_, i) => shout(7, `${i}`)) });
  const heard: string[] = [];
  const listen = () => s.client.onMessage("shout", ({ text }, from) => heard.push(`${from}: ${text}`));
  const stop = listen();
  s.update({}, { reliable: [shout(0, "now")] });
  expect([heard.length, heard[0], heard.at(-1)]).toEqual([257, "7: 44", "0: now"]);

  stop();
  s.update({}, { reliable: [shout(7, "unheard")] });
  listen();
  expect(heard).toHaveLength(257);
});

test("messages of types that the client does not know are ignored", () => {
  const s = new Stage();
  s.say({ type: "weather" });
  s.session.receive(new Uint8Array([99, 1]), 0);
  expect(s.client.closed).toBeUndefined();
});

test("a goodbye is told once, also to a late listener, and nothing is sent after it", () => {
  const s = new Stage();
  const told: unknown[] = [];
  s.client.onClose((error) => told.push(error));
  s.say({ type: "goodbye", code: "kicked", reason: "out", retry: false });
  s.client.close();
  s.client.onClose((error) => told.push(error));
  s.client.input("steer", { x: 1, y: 0 });
  s.pass(1000);
  const error = { code: "kicked", reason: "out", retry: false };
  expect(told).toMatchObject([error, error]);
  expect(s.sent).toEqual([]);
});

const everyLeaf = new Array(15).fill(same);

test.each([
  ["it ends too soon", new Uint8Array([])],
  ["it ends too soon", update({ 3: [add(3, { position: at(5) })] }).slice(0, -2)],
  ["a number is too large", new Uint8Array([1, ...new Array(20).fill(255)])],
  ["a number is too large", new Uint8Array([1, 1, 1, 1, ...new Array(20).fill(0)])],
  ["there is no slot 16384", update({ 16384: [] })],
  ["slot 2 has no record 1", update({ 2: [remove(1)] })],
  ["slot 2 has an entity twice", update({ 2: [add(2, {})] })],
  ["slot 3 adds entities out of order", update({ 3: [add(4, {}), add(3, {})] })],
  // The repeat must be refused before the operation after it is read.
  ["slot 3 adds entities out of order", update({ 3: [handOver(3, 0), handOver(3, 0), handOver(3, 4)] })],
  ["slot 1 has no neighbours", update({ 1: [handOver(0, 0)] })],
  ["slot 0 has no neighbours", update({ 0: [handOver(0, 0)] })],
  ["slot 2 has no record 4 to hand over", update({ 3: [handOver(3, 4)] })],
  [
    "a list is longer than its bytes",
    update({ 3: [add(3, { every: everyLeaf.with(12, bytes(255, 255, 255, 127)) })] }),
  ],
  ["there is no message 8", update({ 2: [remove(0)] }, { reliable: [[9, 0]] })],
])("a bad update ends the connection, saying that %s, and leaves the view whole", (why, message) => {
  const s = new Stage();
  s.update({ 2: [add(2, { position: at(10) })] });
  s.session.receive(message, 0);
  expect(s.client.closed).toMatchObject({ code: "malformed", retry: false, reason: expect.stringContaining(why) });
  expect(s.client.view()).toEqual([{ id: 2, position: { x: 10, y: 0 } }]);
});

test.each([2, -1])("the enum value %d, which has no name, is given as its digits", (n) => {
  const s = new Stage();
  s.update({ 3: [add(3, { every: everyLeaf.with(7, plus(n)) })] });
  expect(s.client.closed).toBeUndefined();
  expect(Object.values(s.client.view("every")[0].every)).toContain(String(n));
});

test("a damaged update is either refused or leaves a view that can be read", () => {
  const rand = random(11);
  const good = update(
    {
      2: [change(0, { position: at(3, 1), every: everyLeaf.with(10, bytes(1, 65)).with(7, plus(1)) }), remove(0)],
      3: [handOver(3, 1), add(9, { score: [plus(4)], teleports: [plus(1)] })],
    },
    { reliable: [shout(2, "hi"), result(1, "no")] },
  );
  const outcomes = new Set<string | undefined>();
  for (let round = 0; round < 1000; round++) {
    const s = new Stage();
    s.update({ 2: [add(2, { position: at(10) }), add(3, { position: at(20) })] });
    const damaged = good.map((byte) => (rand() < 0.04 ? byte ^ (1 << Math.floor(rand() * 8)) : byte));
    s.session.receive(damaged, 0);
    s.client.view();
    expect(s.client.closed?.reason ?? "").not.toMatch(/undefined|Invalid|not a function/);
    outcomes.add(s.client.closed?.code);
  }
  expect(outcomes).toEqual(new Set([undefined, "malformed"]));
});
