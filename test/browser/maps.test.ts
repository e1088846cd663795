import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, inject, test } from "vitest";
import type { DrawOptions, loadMap as load, Rect } from "../../sdk/js/src/tiles.js";
import { launch, open } from "./browser.js";
import { serve } from "./server.js";

declare const loadMap: typeof load;

let browser: Browser;
beforeAll(async () => {
  browser = await launch();
});
afterAll(() => browser?.close());

async function start(): Promise<Page> {
  const page = await open(browser);
  await page.goto((await serve(inject("atlas"))).url);
  await page.waitForFunction(() => "loadMap" in globalThis);
  return page;
}

/** Draws the yard on a canvas of its own, and returns how to read the colour at a place on that. */
async function draw(page: Page, how: { view?: Rect; zoom?: number } & DrawOptions = {}) {
  const rgba = await page.evaluate(async ({ view, zoom = 1, ...options }) => {
    const pen = new OffscreenCanvas(160, 120).getContext("2d") as OffscreenCanvasRenderingContext2D;
    pen.imageSmoothingEnabled = zoom !== 1; // a smoothed edge is where a seam would show
    pen.scale(zoom, zoom);
    (await loadMap("maps/yard.tmx")).draw(pen, view, { time: 0, ...options });
    return [...pen.getImageData(0, 0, 160, 120).data];
  }, how);
  return (x: number, y: number) => name(rgba.slice(4 * (160 * y + x), 4 * (160 * y + x + 1)));
}

const names: Record<string, string> = {
  "255,0,0,255": "R",
  "0,255,0,255": "G",
  "0,0,255,255": "B",
  "255,255,0,255": "Y",
  "0,255,255,255": "cyan",
  "128,128,128,255": "ground",
  "255,255,255,255": "white",
  "0,0,0,255": "black",
  "0,0,0,0": "nothing",
};
const name = (rgba: number[]) => names[rgba.join()] ?? rgba.join();

test("tiles are drawn with their flips, sizes and offsets, and layers with their effects", async () => {
  const page = await start();
  const at = await draw(page);
  const corners = (x: number, y: number, width = 16, height = 16) =>
    at(x, y) + at(x + width - 1, y) + at(x, y + height - 1) + at(x + width - 1, y + height - 1);

  const flipped = [0, 1, 2, 3, 4, 5, 6, 7].map((i) => corners(16 * i, 0));
  expect(flipped).toEqual(["RGBY", "GRYB", "BYRG", "YBGR", "RBGY", "BRYG", "GYRB", "YGBR"]);
  expect([corners(4, 16, 16, 32), corners(36, 32, 32, 16)]).toEqual(["RGBY", "BRYG"]); // from a collection
  expect([corners(0, 64, 32, 32), at(36, 70)]).toEqual(["RGBY", "white"]); // the lower object is in front
  expect(corners(48, 64, 16, 32)).toBe("YGBR"); // flipped, stretched and turned
  expect([at(150, 8), at(88, 72)]).toEqual(["ground", "ground"]); // a hidden layer and a hidden object
  expect(at(150, 24)).toBe("255,128,0,255");
  expect([at(87, 24), at(88, 23), at(88, 24)]).toEqual(["ground", "ground", expect.stringMatching(/^19[12],/)]);
  expect([at(0, 110), at(8, 110), at(152, 110)]).toEqual(["G", "R", "R"]); // repeated, and moved 40 by parallax

  expect([at(130, 8), at(140, 8)]).toEqual(["ground", "cyan"]); // its other half has the transparent colour
  expect((await draw(page, { time: 100 }))(130, 8)).toBe("white");
  expect((await draw(page, { time: 450 }))(140, 8)).toBe("cyan");
});

test("only what reaches into the view is drawn, and no seam shows at any zoom", async () => {
  const page = await start();
  const part = await draw(page, { view: { x: 17, y: 17, width: 4, height: 4 } });
  expect([part(30, 30), part(5, 17), part(40, 8), part(8, 90)]).toEqual(["ground", "R", "nothing", "nothing"]);

  const zoomed = await draw(page, { zoom: 1.37, only: ["ground"] });
  const colours = new Set(Array.from({ length: 160 * 120 }, (_, i) => zoomed(i % 160, Math.floor(i / 160))));
  expect([...colours]).toEqual(["ground"]);
});

test("a chest from the map is drawn above the ground and below the roofs", async () => {
  const page = await start();
  const at = (x: number) =>
    page.evaluate(
      (x) => [
        ...(document
          .querySelector("canvas")
          ?.getContext("2d")
          ?.getImageData(4 * x, 224, 1, 1).data ?? []),
      ],
      x,
    );
  expect([await at(110), await at(119), await at(121)].map(name)).toEqual(["white", "black", "ground"]);
});

test("a mistake is named", async () => {
  const page = await start();
  await expect(draw(page, { only: ["roof"] })).rejects.toThrow('has no layer "roof"; it has ground, things');
  await expect(page.evaluate(() => loadMap("maps/moat.tmx"))).rejects.toThrow(
    "/maps/moat.tmx: the game's web folder has no",
  );
});
