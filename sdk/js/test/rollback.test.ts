import { expect, test } from "vitest";
import { add, at, enter, noFrame, result, Stage, shout } from "./stage.js";

const back = { ...enter, epoch: 2, self: 4, rolledBack: true };
const places = (s: Stage) => s.client.view("position").map(({ id, position }) => [id, position.x]);

function playing(): Stage {
  const s = new Stage();
  s.update({ 2: [add(2, { position: at(10) }), add(3, { position: at(200) })] }, { ticks: 100 });
  return s;
}

test("the old view stays until the first update replaces it whole, at an earlier tick and with no glide", () => {
  const s = playing();
  const log = s.watch("position");
  s.client.onEnter(({ cause }) => log.push(`enter ${cause} as ${s.client.self}`));
  s.say(back);
  s.pass(100);
  expect([places(s).join(" "), s.client.self, s.client.tick]).toEqual(["2,10 3,200", 2, 100]);

  s.update({ 2: [add(3, { position: at(50) }), add(4, { position: at(5) })] }, { epoch: 2, ticks: 80 });
  expect([places(s).join(" "), s.client.tick]).toEqual(["3,50 4,5", 80]);
  s.pass(33);
  s.update({}, { epoch: 2 });
  expect(places(s).join(" ")).toBe("3,50 4,5");
  expect(log.slice(2)).toEqual(["remove 2", "remove 3", "add 3", "add 4", "enter rollback as 4"]);
});

test("an enter leaves commands to their results, and sends none again", async () => {
  const s = playing();
  const outcomes: string[] = [];
  const send = () =>
    s.client.command("shout", { text: "hi" }).then(
      () => outcomes.push("done"),
      (error) => outcomes.push(error.code),
    );
  send();
  s.say(back);
  const later = send();
  s.update({}, { epoch: 2, reliable: [result(1, "rolledBack it failed"), result(2)] });
  await later;
  expect(outcomes).toEqual(["rolledBack", "done"]);
  expect(s.sent.filter(([tag]) => tag % 16 === 3)).toHaveLength(2);
});

test("a held input is never let go", () => {
  const s = playing();
  s.client.input("steer", { x: 1, y: 0 });
  s.say(back);
  s.update({}, { epoch: 2 });
  s.pass(100);
  const values = s.sent.filter(([tag]) => tag === 2).map((message) => message.slice(5).join());
  expect(new Set(values).size).toBe(1);
});

test("a rollback is told of even if another enter overtakes it, and only once", () => {
  const s = playing();
  const told: string[] = [];
  s.client.onEnter(({ cause }) => told.push(cause));
  s.say(back);
  for (const epoch of [3, 4]) {
    s.say({ ...enter, epoch });
    s.update({}, { epoch });
  }
  expect(told).toEqual(["rollback", "return"]);
});

test("last reliable messages from a world that was never shown leave the view as it was", () => {
  const s = playing();
  const heard: string[] = [];
  s.client.onMessage("shout", ({ text }) => heard.push(text));
  s.say(back);
  s.session.receive(noFrame(shout(0, "bye")), s.now);
  expect([heard, places(s).length]).toEqual([["bye"], 2]);
});
