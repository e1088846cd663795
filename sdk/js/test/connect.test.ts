import { expect, test, vi } from "vitest";
import { connect } from "../src/index.js";
import { type FakeSocket, sockets } from "./page.js";
import { game } from "./sample.gen.js";
import { add, enter, plus, update, welcome } from "./stage.js";

function join() {
  const joining = connect(game, { params: { room: "a" } });
  sockets[0].answer(welcome, enter, update({ 1: [add(2, { score: [plus(3)] })] }));
  return joining;
}

test("connect finds the server relative to the page, and resolves with the first update in view", async () => {
  const client = await join();
  expect(sockets[0].url).toBe("wss://game.test/play/orrery/connect");
  expect(JSON.parse(sockets[0].sent[0] as string)).toEqual({
    type: "hello",
    protocol: 2,
    game: "sample",
    params: { room: "a" },
    session: expect.any(Number),
    epoch: 0,
    heard: 0,
    commands: 0,
  });
  expect([client.player, client.entity(client.self)]).toEqual(["ada", { id: 2, score: { coins: 3 } }]);
});

test("timers send the waiting input and the acks, and closing sends a leave and leaves no timer", async () => {
  const client = await join();
  const tags = () => sockets[0].sent.slice(1).map((message) => message[0]);
  client.input("steer", { x: 1, y: 0 });
  client.input("steer", { x: 0, y: 1 });
  vi.advanceTimersByTime(34);
  expect(tags()).toEqual([1, 2, 2]);
  vi.advanceTimersByTime(500);
  expect(tags()).toEqual([1, 2, 2, 1, 1]);
  client.close();
  expect(sockets[0].sent.at(-1)).toEqual(new Uint8Array([4, 1]));
  expect([vi.getTimerCount(), sockets[0].readyState, client.closed?.code]).toEqual([0, 3, "left"]);
});

test.each([
  ["blurred", () => window.dispatchEvent(new Event("blur"))],
  ["hidden", () => Object.assign(document, { hidden: true }).dispatchEvent(new Event("visibilitychange"))],
])("inputs go neutral when the page is %s", async (_, leave) => {
  const client = await join();
  client.input("steer", { x: 1, y: 1 });
  leave();
  expect(sockets[0].sent.at(-1)).toEqual(new Uint8Array([2, 1, 1, 2, 0, 0, 0]));
});

test.each<[string, (socket: FakeSocket) => unknown, object]>([
  [
    "is full",
    (socket) => socket.answer({ type: "goodbye", code: "full", reason: "no room", retry: true }),
    { code: "full", reason: "no room", retry: true },
  ],
  [
    "is not there",
    (socket) => socket.onclose(),
    { code: "lost", reason: "could not connect to wss://game.test/play/orrery/connect" },
  ],
  ["sends no update", (socket) => socket.answer(welcome, enter), { code: "timeout", retry: true }],
  [
    "speaks another version",
    (socket) => socket.answer({ ...welcome, protocol: 3 }),
    { code: "protocol", reason: "the server speaks protocol 3, and this client 2", retry: false },
  ],
])("connect rejects, and does not try again, if the server %s", async (_, act, error) => {
  const joining = connect(game);
  act(sockets[0]);
  vi.advanceTimersByTime(60_000);
  await expect(joining).rejects.toMatchObject(error);
  expect([sockets.length, sockets[0].readyState, vi.getTimerCount()]).toEqual([1, 3, 0]);
});
