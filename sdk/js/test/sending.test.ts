import { expect, test } from "vitest";
import { add, enter, plus, result, Stage } from "./stage.js";

const inputs = (s: Stage) => s.sent.filter(([tag]) => tag === 2);
/** The x of each steer that was sent, given that y was 0. */
const steers = (s: Stage) => inputs(s).map((message) => ((message[5] & 127) + 128 * (message[6] ?? 0)) / 200);

function playing(tickRate = 30): Stage {
  const s = new Stage(tickRate);
  s.update();
  return s;
}

test.each([
  [1, 1],
  [30, 30],
  [120, 60],
])("at %i Hz, an input set every millisecond is sent %i times a second, ending on its last value", (rate, most) => {
  const s = playing(rate);
  for (let ms = 0; ms < 2000; ms++) {
    s.client.input("steer", { x: (ms % 89) / 100, y: 0 });
    s.pass(1);
  }
  s.client.input("steer", { x: 1, y: 0 });
  expect(Math.abs(inputs(s).length - 2 * most)).toBeLessThanOrEqual(2);
  s.pass(1000);
  expect(inputs(s).at(-1)?.slice(-3)).toEqual([200, 1, 0]);
});

test("an input goes at once, and not again while it stays the same on the wire", () => {
  const s = playing();
  s.client.input("steer", { x: 1, y: -0.5 });
  expect(s.sent).toEqual([[2, 1, 1, 1, 0, 200, 1, 99]]);
  s.pass(100);
  s.client.input("steer", { x: 0.999, y: -0.5 });
  s.pass(1000);
  expect(inputs(s)).toHaveLength(1);
});

test("an input that is waiting goes before a command", () => {
  const s = playing();
  s.client.input("steer", { x: 1, y: 0 });
  s.client.input("steer", { x: 0.5, y: 0 });
  void s.client.command("shout", { text: "" });
  expect(s.sent.map(([tag]) => tag)).toEqual([2, 2, 19]);
});

test("leaving the page stops the player, even if the game goes on repeating a held key", () => {
  const s = playing();
  s.client.input("steer", { x: 1, y: 0 });
  s.session.focus(false, s.now);
  expect(steers(s)).toEqual([1, 0]);
  s.session.focus(false, s.now); // blurred, then hidden
  s.client.input("steer", { x: 1, y: 0 });
  s.pass(100);
  expect(steers(s)).toEqual([1, 0]);

  s.session.focus(true, s.now);
  s.client.input("steer", { x: 1, y: 0 });
  expect(steers(s)).toEqual([1, 0, 1]);
});

test("an input whose range leaves out zero rests at its nearest bound", () => {
  const s = playing();
  s.client.input("zoom", { level: 4 });
  s.session.focus(false, s.now);
  expect(inputs(s).map((message) => message[5] / 2)).toEqual([4, 1]);
});

test("a held input is sent again in a new world, and after a refusal that may have been its own", () => {
  const s = playing();
  const refusals: string[] = [];
  s.client.onRefused(({ code }) => refusals.push(code));
  s.client.input("steer", { x: 1, y: 0 });
  s.say({ type: "refused", code: "flood", reason: "too fast" });
  s.pass(100);
  s.say({ ...enter, epoch: 2 });
  expect(inputs(s).map(([, , epoch]) => epoch)).toEqual([1, 1, 2]);
  expect(refusals).toEqual(["flood"]);
});

test("a quiet client acks every 250 ms, counting updates that it ignored", () => {
  const s = playing();
  s.update({}, { epoch: 9 });
  s.pass(600);
  expect(s.acks).toEqual([
    [1, 0, 1],
    [1, 2, 2],
    [1, 2, 3],
  ]);
});

test("with no frames coming and no input held, only a heartbeat is acked", () => {
  const s = playing();
  const probesIn = (ms: number) => {
    const before = s.acks.length;
    s.pass(ms);
    return s.acks.length - before;
  };
  s.pass(2000);
  expect(probesIn(1000)).toBe(0);
  s.update({}, { epoch: 9 });
  expect(probesIn(1000)).toBe(1);
  s.client.input("steer", { x: 1, y: 0 });
  expect(probesIn(1000)).toBe(4);
  s.client.input("steer", { x: 0, y: 0 });
  s.pass(100);
  expect(probesIn(1000)).toBe(0);
});

test("acks go on when timers do not run", () => {
  const s = playing();
  for (s.now = 50; s.now <= 500; s.now += 50) s.update();
  expect(s.acks.map(([, ack]) => ack)).toEqual([0, 6, 11]);
});

test("a command resolves with its effects in view", async () => {
  const s = playing();
  const done = s.client.command("shout", { text: "hi" }).then(() => s.client.entity(2)?.score);
  expect(s.sent).toEqual([[19, 1, 1, 1, 0, 0, 64, 2, 104, 105]]);
  s.update();
  s.update({ 1: [add(2, { score: [plus(1)] })] }, { reliable: [result(1)] });
  expect(await done).toEqual({ coins: 1 });
});

test("a command is rejected by the game, by the server, or by the end of the connection", async () => {
  const s = playing();
  const send = () => s.client.command("shout", { text: "hi" }).catch(({ code, reason }) => `${code}: ${reason}`);
  const pending = [send(), send(), send()];
  s.update({}, { reliable: [result(2, "busy the queue is full"), result(1, "rejected hush")] });
  s.say({ type: "goodbye", code: "kicked", reason: "out" });
  expect(await Promise.all([...pending, send()])).toEqual([
    "rejected: hush",
    "busy: the queue is full",
    "kicked: out",
    "kicked: out",
  ]);
});

test("a bad value is not sent, and uses up no number", async () => {
  const s = playing();
  expect(() => s.client.input("steer", { x: 2, y: 0 })).toThrow("steer.x must be at most 1, not 2");
  await expect(s.client.command("shout", { text: "a".repeat(141) })).rejects.toMatchObject({ code: "invalid" });
  void s.client.command("shout", { text: "" });
  expect(s.sent).toEqual([[19, 1, 1, 1, 0, 0, 64, 0]]);
});
