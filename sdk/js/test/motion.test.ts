import { readFileSync } from "node:fs";
import { afterEach, expect, test, vi } from "vitest";
import { type Body, move, steer, type Vec } from "../src/predict/motion.js";
import { Walls } from "../src/predict/walls.js";

type Sizes = [radius: number, width: number, height: number];

interface Scene {
  scene: string;
  tickRate: number;
  regions: Record<string, unknown>;
  doors: [x: number, y: number, ...Sizes][] | null;
  walks: Walk[];
}

interface Walk {
  from: [number, number];
  body: Sizes | null;
  speed: number;
  legs: [steerX: number, steerY: number, ticks: number, blocked: number, x: number, y: number][];
}

const scenes: Scene[] = [];
for (const line of readFileSync(new URL("../../../testdata/motion.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")) {
  const row = JSON.parse(line);
  if (row.scene) scenes.push({ ...row, walks: [] });
  else scenes.at(-1)?.walks.push(row);
}

const shape = ([radius, width, height]: Sizes): Body => ({ radius, width, height });
const base = new URL("http://game.test/orrery/");

afterEach(() => vi.unstubAllGlobals());

test.each(scenes)("moves as Go does, bit for bit: $scene", async ({ tickRate, regions, doors, walks }) => {
  vi.stubGlobal("fetch", async (url: URL) => ({
    ok: true,
    json: async () => regions[url.pathname.replace("/orrery/walls/1/hash/", "")] ?? { pieces: [], rings: [] },
  }));
  const walls = new Walls(base, "hash");
  const shut = (doors ?? []).map(([x, y, ...sizes]) => ({ position: { x, y }, body: shape(sizes) }));
  expect(walks.length).toBeGreaterThan(0);
  for (const { from, body, speed, legs } of walks) {
    let at: Vec = { x: from[0], y: from[1] };
    for (const leg of legs) {
      const [x, y, ticks] = leg;
      let blocked = 0;
      for (let tick = 0; tick < ticks; tick++) {
        while (!walls.near(at)) await new Promise(setImmediate);
        const next = move(at, steer({ x, y }, speed), tickRate, body ? shape(body) : undefined, walls, shut);
        blocked += Number(next.blocked);
        at = next;
      }
      expect([x, y, ticks, blocked, at.x, at.y]).toEqual(leg);
    }
  }
});

test("what is not a number moves nothing", () => {
  const still = { x: 0, y: 0 };
  expect(steer({ x: Number.NaN, y: 1 }, 200)).toEqual(still);
  expect(steer({ x: 1, y: 0 }, Number.NaN)).toEqual(still);
  expect(steer(still, Infinity)).toEqual(still);
  const end = move({ x: 1, y: 2 }, { x: Infinity, y: 0 }, 30, shape([8, 0, 0]), new Walls(base, undefined), []);
  expect(end).toEqual({ x: 1, y: 2, blocked: false });
});
