import { expect, test, vi } from "vitest";
import { connect } from "../src/index.js";
import { type FakeSocket, sockets } from "./page.js";
import { game } from "./sample.gen.js";
import { add, enter, plus, result, update, welcome } from "./stage.js";

const last = () => sockets.at(-1) as FakeSocket;
const host = () => new URL(last().url).host;
const member = { ...welcome, nodes: ["http://b", "https://c/game", "http://a"] };
const moved = (to?: string) => ({ type: "goodbye", code: "moved", reason: "elsewhere", retry: true, to });
const frame = (epoch: number, reliable: number[][] = []) =>
  update({ 1: [add(2, { score: [plus(1)] })] }, { epoch, ticks: 100 * epoch, reliable });

async function join() {
  const joining = connect(game, { url: "http://door" });
  last().answer(moved("http://a"));
  last().answer(member, enter, frame(1));
  const client = await joining;
  const states: string[] = [];
  client.onState((state) => states.push(state));
  states.length = 0;
  return { client, states };
}

/** Returns how long the next dial took to come. */
function nextDial(): number {
  const [count, start] = [sockets.length, performance.now()];
  while (sockets.length === count && vi.getTimerCount()) vi.advanceTimersToNextTimer();
  return performance.now() - start;
}

test("a client that is sent on goes at once, stays connected, and sends its command again", async () => {
  const { client, states } = await join();
  expect(host()).toBe("a");
  const answer = client.command("shout", { text: "hi" });
  last().answer(moved("https://c/game"));
  expect(last().url).toBe("wss://c/game/orrery/connect");
  last().answer({ ...member, resumed: true }, { ...enter, epoch: 2 });
  expect(last().sent.filter((message) => Number(message[0]) % 16 === 3)).toHaveLength(1);
  last().answer(frame(2, [result(1)]));
  await answer;
  expect(states).toEqual([]);
});

test("a silent node and a silent dial are each given 3 s at first, and then every other address is tried", async () => {
  const { states } = await join();
  const tried = new Set<string>();
  for (let i = 0; i < 8; i++) {
    const waited = nextDial();
    expect(waited).toBeGreaterThanOrEqual(3000);
    expect(waited).toBeLessThanOrEqual(i === 0 ? 3101 : 4001 + 1000 * i);
    tried.add(host());
  }
  expect([[...tried].sort(), states]).toEqual([["a", "b", "c", "door"], ["reconnecting"]]);
});

test("a node that has taken the hello is waited for only while it says that it is alive", async () => {
  await join();
  last().answer(moved());
  expect(host()).toBe("a");
  const count = sockets.length;
  for (let i = 0; i < 9; i++) {
    last().answer({ type: "waiting" });
    vi.advanceTimersByTime(1000);
  }
  expect(sockets).toHaveLength(count);
  last().answer(moved());
  last().answer();
  expect(nextDial()).toBeLessThanOrEqual(3101);
});

test("a first connection that is sent to a node which has just died starts over", async () => {
  const joining = connect(game, { url: "http://door" });
  last().answer(moved("http://a"));
  last().onclose();
  nextDial();
  expect(host()).toBe("door");
  last().answer(member, enter, frame(1));
  const client = await joining;
  for (let i = 0; i < 20; i++) {
    last().answer({ type: "waiting" });
    vi.advanceTimersByTime(1000);
  }
  expect(client.state).toBe("connected");
});

test("it does so for 15 s, and not after a refusal", async () => {
  const [joining, start] = [connect(game, { url: "http://door" }), performance.now()];
  while (vi.getTimerCount()) {
    last().answer(moved("http://a"));
    last().onclose();
    nextDial();
  }
  await expect(joining).rejects.toThrow("could not connect to ws://a/");
  expect(performance.now() - start).toBeCloseTo(15_000, -3);

  const refused = connect(game, { url: "http://door" });
  last().answer(moved("http://a"));
  last().answer({ type: "goodbye", code: "full", reason: "no room", retry: true });
  await expect(refused).rejects.toThrow("no room");
});

test("a client that is sent round in circles pauses", async () => {
  const { states } = await join();
  const before = sockets.length;
  for (let i = 0; i < 9; i++) last().answer(moved("http://b"));
  expect([sockets.length - before, states]).toEqual([8, ["reconnecting"]]);
});
