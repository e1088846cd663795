import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Walls } from "../src/predict/walls.js";

let asked: string[];
let answer: () => Response;

beforeEach(() => {
  vi.useFakeTimers();
  asked = [];
  answer = () => Response.json({ pieces: [[0, 0, 500, 500, 500, 500, 16, 16, 0]], rings: [] });
  vi.stubGlobal("fetch", async (url: URL) => {
    asked.push(url.href);
    return answer();
  });
});

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
  vi.restoreAllMocks();
});

const open = () => new Walls(new URL("wss://game.test/play/orrery/connect?x=1"), "abc");
const home = { x: 600, y: 600 };
const timesAsked = (region: string) => asked.filter((url) => url.endsWith(`/abc/${region}`)).length;

async function arrive(walls: Walls, x: number): Promise<boolean> {
  const ready = walls.near({ x, y: 600 });
  await vi.advanceTimersByTimeAsync(10);
  return ready;
}

test("a world with no map asks for nothing", () => {
  expect(new Walls(new URL("http://game.test/orrery/"), undefined).near(home)).toBe(true);
  expect(asked).toEqual([]);
});

test("each region is asked for once, the needed ones first", async () => {
  const walls = open();
  expect([walls.near(home), await arrive(walls, 600), walls.near(home)]).toEqual([false, false, true]);
  expect(asked.slice(0, 4)).toEqual(
    ["0/0", "1/0", "0/1", "1/1"].map((name) => `https://game.test/play/orrery/walls/1/abc/${name}`),
  );
  expect(asked).toHaveLength(9);
});

test("a walker never waits, and far regions are forgotten", async () => {
  const walls = open();
  await arrive(walls, 600);
  const wallsAtHome = () =>
    walls.within([
      { x: 490, y: 490 },
      { x: 510, y: 510 },
    ]).length;
  expect(wallsAtHome()).toBe(1);
  for (let x = 600; x < 5000; x += 100) expect(await arrive(walls, x)).toBe(true);
  expect([timesAsked("0/0"), wallsAtHome()]).toEqual([1, 0]);
  expect([await arrive(walls, 600), await arrive(walls, 600), wallsAtHome()]).toEqual([false, true, 1]);
});

test.each([
  ["an error's status", () => new Response("{}", { status: 503 })],
  ["a cut answer", () => new Response('{"pieces":[')],
  ["another sort of answer", () => Response.json({})],
])("%s is retried, ever more slowly", async (_, failure) => {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  const good = answer;
  answer = failure;
  const walls = open();
  for (let ms = 0; ms < 4000; ms += 10) expect(await arrive(walls, 600)).toBe(false);
  expect(timesAsked("0/0")).toBe(5); // at 0, 250, 750, 1750 and 3750 ms
  expect(warn).toHaveBeenCalledTimes(9);
  answer = good;
  await vi.advanceTimersByTimeAsync(4000);
  expect([await arrive(walls, 600), walls.near(home)]).toEqual([false, true]);
});

test("a point that is nowhere asks for nothing", () => {
  for (const x of [Number.NaN, Infinity, -1e300]) expect(open().near({ x, y: 0 })).toBe(true);
  expect(asked).toEqual([]);
});
