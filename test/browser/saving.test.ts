import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, inject, test } from "vitest";
import { launch, open } from "./browser.js";
import { collectCoin, look } from "./meadow.js";
import { serve } from "./server.js";

let browser: Browser;
beforeAll(async () => {
  browser = await launch();
});
afterAll(() => browser?.close());

async function score(page: Page): Promise<number> {
  await expect.poll(async () => (await look(page)).me).toBeDefined();
  return Number((await look(page)).me.text);
}

async function start() {
  const server = await serve(inject("hello"));
  const page = await open(browser);
  await page.goto(server.url);
  await score(page);
  return { server, page };
}

test("a score survives a reload, and a restart of the server", async () => {
  const { server, page } = await start();
  // A newcomer may land on a coin, but hardly on three.
  while ((await score(page)) < 3) await collectCoin(page);
  const won = await score(page);
  await page.reload();
  expect(await score(page)).toBeGreaterThanOrEqual(won);

  expect(await server.stop()).toBe(0);
  await serve(inject("hello"), server);
  await page.reload();
  expect(await score(page)).toBeGreaterThanOrEqual(won);
});

test("the same player in a second tab replaces the first, which says why", async () => {
  const { server, page } = await start();
  const second = await page.context().newPage();
  await second.goto(server.url);
  await page.locator("#notice").waitFor();
  expect(await page.locator("#notice").textContent()).toMatch(/somewhere else/);
  await score(second);
  await expect.poll(async () => (await look(second)).other).toBeUndefined();
});

test("the link opens another player in another tab", async () => {
  const { page } = await start();
  const [second] = await Promise.all([page.context().waitForEvent("page"), page.getByRole("link").click()]);
  await second.waitForLoadState();
  for (const tab of [page, second]) await expect.poll(async () => (await look(tab)).other).toBeDefined();
  expect(await page.locator("#notice").textContent()).toBe("");
  expect(await second.getByRole("link").getAttribute("href")).toMatch(/#3$/);
});
