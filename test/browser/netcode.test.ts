import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, inject, test } from "vitest";
import { launch, open } from "./browser.js";
import { serve } from "./server.js";

let browser: Browser;
beforeAll(async () => {
  browser = await launch();
});
afterAll(() => browser.close());

async function enter(transport: string): Promise<Page> {
  const server = await serve(inject("netcode"), {}, ["--link", "150ms,20ms,5%"]);
  const page = await open(browser);
  const walls = page.waitForResponse(/orrery\/walls/);
  await page.goto(`${server.url}/?transport=${transport}`);
  await walls;
  await page.waitForFunction("globalThis.client?.network.roundTrip > 0");
  return page;
}

test.each(["webtransport", "websocket"])(
  "over %s, a player walks and shoots ahead of the server",
  async (transport) => {
    const page = await enter(transport);
    await expect.poll(() => page.locator(".orrery-overlay").textContent()).toContain(transport);

    await page.keyboard.down("ArrowLeft");
    const own = "client.entity(client.self)";
    await page.waitForFunction(`Math.abs(${own}.position.x - 10) < 0.01 && Math.abs(${own}.exact?.x - 10) < 0.01`);
    await page.keyboard.up("ArrowLeft");

    // Nothing can come from the server within one task, so all that this sees is predicted.
    const predicted = await page.evaluate(`
    globalThis.origins = [];
    client.onAdd(["bolt", "origin"], ({ origin }) => origins.push(origin.command));
    globalThis.answer = shoot(0);
    [client.view("bolt").map(({ id }) => id), ${own}.charge.level < 30]`);
    expect(predicted).toEqual([[-1], true]);
    expect(await page.evaluate(`answer.then(() => client.view("bolt").filter(({ id }) => id < 0))`)).toEqual([]);
    await expect.poll(() => page.evaluate("origins")).toEqual([1]);
  },
);
