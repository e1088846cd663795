import { expect, test, vi } from "vitest";
import { connect, type Options } from "../src/index.js";
import { type FakeSocket, sockets } from "./page.js";
import { game } from "./sample.gen.js";
import { add, enter, noFrame, plus, result, shout, update, welcome } from "./stage.js";

const last = () => sockets.at(-1) as FakeSocket;
const hello = () => JSON.parse(last().sent[0] as string);
const sent = (tag: number) => last().sent.flatMap((message) => (message[0] === tag ? [[...message]] : []));
const scores = (...ids: number[]) => ({ 1: ids.map((id) => add(id, { score: [plus(1)] })) });
const resumed = { ...welcome, resumed: true };
const again = { ...enter, epoch: 2 };

async function join(options: Options = {}) {
  const joining = connect(game, options);
  last().answer(welcome, enter, update(scores(2, 3, 4), { ticks: 100 }));
  const client = await joining;
  const log: string[] = [];
  client.onAdd("score", ({ id }) => log.push(`add ${id}`));
  client.onChange("score", ({ id }) => log.push(`change ${id}`));
  client.onRemove("score", ({ id }) => log.push(`remove ${id}`));
  client.onState((state) => log.push(state));
  client.onEnter(({ cause }) => log.push(`${cause} ${client.world.kind}`));
  client.onMessage("shout", ({ text }) => log.push(`${text} in ${client.world.kind}`));
  log.length = 0;
  const say = (text = "") =>
    client.command("shout", { text }).then(
      () => "done",
      (error) => error.code,
    );
  return { client, log, say };
}

/** Breaks the connection, and returns how long the next dial took to come. */
function drop(): number {
  const [count, start] = [sockets.length, performance.now()];
  last().onclose();
  while (sockets.length === count && vi.getTimerCount()) vi.advanceTimersToNextTimer();
  return performance.now() - start;
}

/** Moves the clock on while no timer runs. */
function sleep(ms: number): void {
  const now = performance.now.bind(performance);
  vi.stubGlobal("performance", { now: () => now() + ms });
}

test("the view stays through a drop, and a return tells only of what changed meanwhile", async () => {
  const { client, log } = await join();
  drop();
  last().answer(resumed, again);
  expect([client.state, client.view("score").length]).toEqual(["reconnecting", 3]);
  const cell = [add(2, { score: [plus(1)] }), add(3, { score: [plus(7)] }), add(5, { score: [plus(1)] })];
  last().answer(update({ 1: cell }, { epoch: 2, ticks: 130 }));
  expect(log).toEqual(["reconnecting", "remove 4", "change 3", "add 5", "connected", "return meadow"]);
});

test.each([
  ["another kind", { kind: "match" }, 130],
  ["another key", { key: "2" }, 130],
  ["the same name, made anew", {}, 5],
])("a world of %s shares no entity with the last, whose messages come first", async (_, other, ticks) => {
  const { client, log } = await join();
  last().answer(noFrame(shout(0, "bye")), { ...again, ...other }, update(scores(2), { epoch: 2, ticks }));
  expect(log).toEqual(["bye in meadow", "remove 2", "remove 3", "remove 4", "add 2", `newWorld ${client.world.kind}`]);
  expect(client.world).toMatchObject(other);
});

test("each hello says how far the session has got, and acks count from the connection's start", async () => {
  const { say } = await join({ params: { room: "a" }, spectator: true });
  const { session } = hello();
  void say();
  last().answer(update({}, { reliable: [shout(0, "a")] }), noFrame(shout(0, "b")));
  drop();
  void say();
  last().answer(resumed, noFrame(shout(0, "c")));
  expect(hello()).toMatchObject({ session, epoch: 1, heard: 2, commands: 1, params: { room: "a" }, spectator: true });
  vi.advanceTimersByTime(250);
  expect(sent(1).at(-1)).toEqual([1, 1, 2]);
  drop();
  last().answer(welcome, again);
  expect(hello().heard).toBe(3);
  drop();
  last().answer();
  expect(hello()).toMatchObject({ epoch: 2, heard: 0, commands: 2 });
});

test("inputs and the commands that were not taken wait for the enter, and keep their first epochs", async () => {
  const { client, say } = await join();
  const outcomes = [say(), say()];
  drop();
  client.input("steer", { x: 0, y: 0 });
  outcomes.push(say());
  last().answer(resumed);
  expect([...sent(2), ...sent(19)]).toEqual([]);
  last().answer({ ...again, lastCommand: 1 });
  expect([...sent(2), ...sent(19)].map(String)).toEqual([
    "2,0,2,1,0,0,0",
    "19,0,1,2,0,0,128,50,0",
    "19,0,1,3,0,0,128,50,0",
  ]);
  last().answer(update({}, { epoch: 2, reliable: [result(1), result(2), result(3, "left you had gone")] }));
  expect(await Promise.all(outcomes)).toEqual(["done", "done", "left"]);
});

test("commands that a lost session took are given up on, even if the next connection is resumed", async () => {
  const { say } = await join();
  const outcomes = [say(), say()];
  drop();
  last().answer(welcome);
  drop();
  last().answer(resumed, { ...again, lastCommand: 1 }, noFrame(result(1), result(2)));
  expect(await Promise.all(outcomes)).toEqual(["lost", "done"]);
});

test("10000 commands may wait, and closing meanwhile rejects them and stops the dialling", async () => {
  const { client, say, log } = await join();
  last().onclose();
  const outcomes = Array.from({ length: 10_001 }, () => say());
  client.close();
  window.dispatchEvent(new Event("online"));
  expect((await Promise.all(outcomes)).slice(-2)).toEqual(["left", "busy"]);
  expect([log, sockets.length, vi.getTimerCount()]).toEqual([["reconnecting", "closed"], 1, 0]);
});

test("waiting commands go no more than the server's queue ahead of their answers", async () => {
  const { say } = await join();
  drop();
  for (let i = 0; i < 300; i++) void say();
  last().answer(resumed, again);
  expect(sent(19)).toHaveLength(256);
  last().answer(update({}, { epoch: 2, reliable: [result(1), result(2)] }));
  expect(sent(19)).toHaveLength(258);
});

test.each([
  [0, [50, 100, 200, 400, 800, 1000, 1000]],
  [1, [100, 200, 400, 800, 1600, 2000, 2000]],
])("with the dice at %i, dials back off as %j, and start afresh after a steady connection", async (dice, delays) => {
  await join();
  const random = vi.spyOn(Math, "random").mockReturnValue(dice);
  expect(delays.map(drop)).toEqual(delays);
  last().answer(resumed, again, update({}, { epoch: 2 }));
  expect(drop()).toBe(delays.at(-1));
  last().answer(resumed, { ...enter, epoch: 3 });
  for (let second = 0; second < 6; second++) {
    last().answer(update({}, { epoch: 3 }));
    vi.advanceTimersByTime(1000);
  }
  expect(drop()).toBe(delays[0]);
  random.mockRestore();
});

test("coming online dials at once, but leaves a good connection alone", async () => {
  await join();
  window.dispatchEvent(new Event("online"));
  last().onclose();
  window.dispatchEvent(new Event("online"));
  expect(sockets).toHaveLength(2);
});

test("five seconds of silence end a connection, and what it says later is ignored", async () => {
  const { client, log } = await join();
  vi.advanceTimersByTime(3000);
  last().answer(noFrame());
  vi.advanceTimersByTime(4999);
  expect(client.state).toBe("connected");
  vi.advanceTimersByTime(1);
  sockets[0].answer(noFrame(shout(0, "late")));
  expect([log, sockets[0].readyState]).toEqual([["reconnecting"], 3]);
});

test("a page that was frozen hears what has piled up before it judges the silence", async () => {
  const { log } = await join();
  sleep(60_000);
  vi.advanceTimersByTime(250);
  last().answer(noFrame());
  vi.advanceTimersByTime(2000);
  expect(log).toEqual([]);
});

test("a dial that hangs is replaced, until patience runs out; sleep does not count", async () => {
  const { client } = await join();
  last().onclose();
  sleep(3_600_000);
  vi.advanceTimersByTime(119_000);
  expect([client.state, sockets.length > 5]).toEqual(["reconnecting", true]);
  vi.advanceTimersByTime(2000);
  expect([client.closed?.code, last().readyState, vi.getTimerCount()]).toEqual(["timeout", 3, 0]);
});

test.each([
  [{}, true, "reconnecting"],
  [{}, false, "closed"],
  [{ patience: 0 }, true, "closed"],
])("with options %j, a goodbye whose retry is %s leaves the client %s", async (options, retry, state) => {
  const { log } = await join(options);
  last().answer({ type: "goodbye", code: "shutdown", reason: "bye", retry });
  vi.advanceTimersByTime(100);
  expect([log, sockets.length]).toEqual([[state], state === "closed" ? 1 : 2]);
});

test("a new build that has more types, under other numbers, gets what was waiting", async () => {
  const { client, log, say } = await join();
  drop();
  client.input("steer", { x: 0, y: 0 });
  void say();
  const extra = { name: "extra", type: { kind: "struct" } };
  const schema = Object.fromEntries(Object.entries(welcome.schema).map(([name, list]) => [name, [extra, ...list]]));
  last().answer({ ...welcome, schema }, again, noFrame([1, 1, 0], shout(0, "hi").with(0, 2)));
  expect([sent(2)[0][4], sent(19)[0][4], log.at(-1)]).toEqual([1, 1, "hi in meadow"]);
});

test("a new build that has changed a type closes the client, naming it", async () => {
  const { client } = await join();
  drop();
  last().answer({ ...welcome, schema: { ...welcome.schema, inputs: [] } });
  expect(client.closed).toMatchObject({ code: "reload", retry: false, reason: expect.stringMatching('input "steer"') });
  expect(client.view("score")).toHaveLength(3);
});

test("while the server is down few sockets are tried, since a browser holds back new ones after many have failed", async () => {
  const { client } = await join();
  let status = 502;
  vi.stubGlobal("fetch", async () => ({ status }));
  last().onclose();
  for (let waited = 0; waited < 100_000; waited += 100) {
    await vi.advanceTimersByTimeAsync(100);
    if (last().readyState === 0) last().onclose();
  }
  expect(sockets.length).toBeLessThanOrEqual(10);
  status = 204;
  await vi.advanceTimersByTimeAsync(2001);
  last().answer(resumed, again, update({}, { epoch: 2 }));
  expect(client.state).toBe("connected");
});
