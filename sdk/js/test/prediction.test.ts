import { expect, onTestFinished, test, vi } from "vitest";
import { game } from "../../../bench/netcode/web/game.gen.js";
import { random } from "./stage.js";
import { self, type Weather, Yard } from "./yard.js";

const stride = 200 / 60; // in a drawn frame
const bad: Weather = { datagrams: true, jitter: 20, loss: 0.05 };

const x = (y: Yard) => () => y.client.entity(self)?.position?.x as number;
const steps = (values: number[]) => values.slice(1).map((value, i) => value - values[i]);
const door = (at: number, off = false) => ({
  position: { x: at, y: 0 },
  body: { radius: 0, width: 20, height: 200 },
  wall: { off },
});

function walking(weather: Weather = {}): Yard {
  const y = new Yard(weather);
  y.client.input("steer", { x: 1, y: 0 });
  y.draw(60, x(y));
  return y;
}

test.each([{}, bad, { roundTrip: 1 }])(
  "a key press moves the player in the next frame, and never backwards, with %o",
  (weather) => {
    const y = new Yard(weather);
    for (let press = 0; press < 10; press++) {
      const [before] = y.draw(61, x(y)).slice(-1);
      y.pass(press * 1.6);
      y.client.input("steer", { x: 1, y: 0 });
      y.pass(16 - press * 1.6);
      const moves = steps([before, x(y)(), ...y.draw(20, x(y))]);
      expect(moves[0]).toBeGreaterThan(0.1);
      expect(Math.min(...moves.slice(1))).toBeGreaterThan(stride / 2);
      expect(Math.max(...moves)).toBeLessThan(1.5 * stride);
      y.client.input("steer", { x: 0, y: 0 });
    }
    expect(y.draw(60, x(y)).at(-1)).toBeCloseTo(y.own.position.x as number, 2);
  },
);

test("on a bad link, walking among walls is all but never corrected, and others move evenly", () => {
  const y = new Yard(bad);
  const rand = random(3);
  for (const [i, at] of [-90, 90].entries()) y.entities.set(3 + i, door(at));
  y.system = () => y.entities.set(9, { position: { x: (y.tick * 200) / 30, y: 0 } });
  y.pass(1000);
  const other: number[] = [];
  for (let turn = 0; turn < 150; turn++) {
    y.client.input("steer", { x: rand() * 2 - 1, y: (y.own.position.y as number) > 0 ? -rand() : rand() });
    other.push(...y.draw(10 + Math.floor(rand() * 20), () => y.client.entity(9)?.position?.x as number));
  }
  const { corrections, loss, roundTrip, transport } = y.client.network;
  expect(corrections / y.tick).toBeLessThan(0.005);
  expect(steps(other).filter((step) => Math.abs(step / stride - 1) > 0.5).length / other.length).toBeLessThan(0.005);
  expect([transport, loss > 0.01 && loss < 0.12, roundTrip > 130 && roundTrip < 175]).toEqual([
    "webtransport",
    true,
    true,
  ]);
});

test("a shut door stops the player with no correction, and an open one does not", () => {
  const y = new Yard();
  y.entities.set(3, door(100)).set(4, door(50, true));
  y.pass(200);
  y.client.input("steer", { x: 1, y: 0 });
  expect(Math.max(...y.draw(60, x(y)))).toBeCloseTo(80, 2);
  expect(y.client.network.corrections).toBe(0);
});

test("a correction is eased out, and a teleport snaps", () => {
  const y = new Yard();
  y.draw(2, x(y));
  y.own.position = { x: 40, y: 0 };
  const pushed = y.draw(60, x(y));
  expect(Math.max(...steps(pushed))).toBeLessThan(15);
  expect([Math.round(pushed.at(-1) as number), y.client.network.corrections]).toEqual([40, 1]);

  Object.assign(y.own, { position: { x: 500, y: 0 }, teleports: { count: 1 } });
  expect([...new Set(y.draw(30, x(y)).map(Math.round))]).toEqual([40, 500]);
  expect(y.client.network.corrections).toBe(1);
});

test("a pause holds the player, and its end brings no jump", () => {
  const y = walking();
  y.paused = true;
  expect(y.draw(90, x(y)).at(-1)).toBeCloseTo(y.own.position.x as number, 2);
  y.paused = false;
  const moves = steps(y.draw(180, x(y)));
  expect(Math.max(...moves)).toBeLessThan(3 * stride);
  expect(moves.at(-1)).toBeCloseTo(stride, 0);
});

test("slow motion is followed, there and back, with no burst", () => {
  const y = walking();
  for (const pace of [0.5, 1]) {
    y.pace = pace;
    const moves = steps(y.draw(600, x(y)));
    expect(Math.max(...moves)).toBeLessThan(1.5 * stride);
    expect(Math.min(...moves)).toBeGreaterThanOrEqual(0);
    expect(moves.at(-1)).toBeCloseTo(stride * pace, 0);
  }
  expect(y.client.network.corrections).toBe(0);
});

test("a tab that is hidden for five minutes is still heard from, and then shows the present at once", () => {
  const y = walking(bad);
  y.hidden = true;
  y.pass(300_000);
  y.hidden = false;
  expect(y.longestSilence).toBeLessThan(1000);
  const shown = y.draw(10, x(y));
  expect(Math.abs((shown.at(-1) as number) - (y.own.position.x as number))).toBeLessThan(40);
  expect(Math.max(...steps(shown))).toBeLessThan(1.3 * stride);
});

test("a game's own step predicts a component from inputs and commands, and null turns prediction off", () => {
  const y = new Yard();
  y.own.charge = { level: 30 };
  y.onCommand = () => void Object.assign(y.own, { charge: { level: 20 } });
  y.client.predict("charge", ({ level }, { commands }) => ({ level: level - 10 * commands.length }));
  y.client.predict("position", null);
  y.pass(200);
  void y.client.command("shoot", { angle: 0 });
  y.client.input("steer", { x: 1, y: 0 });
  expect(new Set(y.draw(30, () => y.client.entity(self)?.charge?.level))).toEqual(new Set([20]));
  y.client.input("steer", { x: 0, y: 0 });
  y.draw(30, x(y));
  y.client.input("steer", { x: 1, y: 0 });
  expect(steps(y.draw(8, x(y)))).toEqual(new Array(7).fill(0));
});

test("a step for position runs after the others, as the engine's does", () => {
  const y = new Yard();
  y.own.charge = { level: 0 };
  const order = new Set<string>();
  for (const name of ["charge", "position"] as const) y.client.predict(name, (value) => order.add(name) && value);
  y.pass(200);
  y.draw(2, x(y));
  order.clear();
  y.draw(2, x(y));
  expect([...order]).toEqual(["charge", "position"]);
});

test.each([{}, bad])("a step that throws is reported, and the game carries on, with %o", async (weather) => {
  const reportError = vi.fn();
  vi.stubGlobal("reportError", reportError);
  onTestFinished(() => void vi.unstubAllGlobals());
  const y = walking(weather);
  y.own.charge = { level: 5 };
  y.client.predict("charge", () => {
    throw new Error("oops");
  });
  y.draw(20, x(y));
  const answer = y.client.command("shoot", { angle: 0 });
  expect(Math.min(...steps(y.draw(40, x(y))))).toBeGreaterThan(stride / 2);
  await answer;
  expect([y.client.entity(self)?.charge, reportError.mock.lastCall]).toEqual([{ level: 5 }, [new Error("oops")]]);
});

test("a game with a steer and a speed that are not motion's is not predicted", () => {
  const y = new Yard({}, JSON.parse(JSON.stringify(game.schema).replace('"name":"max"', '"name":"knots"')));
  y.client.input("steer", { x: 1, y: 0 });
  y.draw(30, x(y));
  expect([y.client.network.corrections, steps(y.draw(2, x(y)))]).toEqual([0, [expect.closeTo(stride, 0)]]);
});

const bolts = (y: Yard) => () => y.client.view("bolt", "position").map(({ id, position }) => ({ id, x: position.x }));
const shoot = (y: Yard) =>
  y.client.command(
    "shoot",
    { angle: 0 },
    { spawn: { bolt: {}, position: { x: 0, y: 0 } }, velocity: { x: 300, y: 0 } },
  );

test.each([{}, bad])(
  "a predicted spawn shows at once, and the server's entity takes it over in its stride, with %o",
  (weather) => {
    const y = new Yard(weather);
    y.onCommand = (command) =>
      void y.entities.set(7, { bolt: {}, position: { x: 0, y: 0 }, origin: { player: self, command } });
    y.system = () =>
      Object.assign(y.entities.get(7)?.position ?? {}, { x: (y.entities.get(7)?.position.x as number) + 10 });
    void shoot(y);
    const shown = y.draw(40, bolts(y));
    expect([...new Set(shown.map((all) => all.map(({ id }) => id).join()))]).toEqual(["-1", "7"]);
    for (const step of steps(shown.map(([bolt]) => bolt.x))) expect(Math.abs(step - 5)).toBeLessThan(1);
    y.entities.delete(7);
    expect(y.draw(15, bolts(y)).at(-1)).toEqual([]);
  },
);

test("a predicted spawn is not taken over by what an earlier page's command of the same number made", () => {
  const y = new Yard(bad);
  y.entities.set(7, { bolt: {}, position: { x: 900, y: 0 }, origin: { player: self, command: 1 } });
  y.pass(200);
  y.onCommand = () => "rejected no";
  void shoot(y).catch(() => {});
  const shown = y.draw(60, bolts(y)).map((all) =>
    all
      .map(({ id }) => id)
      .sort()
      .join(),
  );
  expect([shown.lastIndexOf("-1,7") > 3, shown.at(-1)]).toEqual([true, "7"]);
});

test("a predicted spawn vanishes if it is refused, and at a wall", async () => {
  const y = new Yard();
  y.onCommand = () => "rejected no";
  const answer = shoot(y).catch(({ code }) => code);
  expect([...new Set(y.draw(20, bolts(y)).map(({ length }) => length))]).toEqual([1, 0]);
  expect(await answer).toBe("rejected");

  y.entities.set(3, door(35));
  y.pass(200);
  void shoot(y).catch(() => {});
  const shown = y.draw(8, bolts(y));
  expect([shown[0].length, shown[7].length, Math.max(...shown.flat().map(({ x }) => x)) < 25]).toEqual([1, 0, true]);
});
