import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, inject, test } from "vitest";
import { launch, open } from "./browser.js";
import { collectCoin, look } from "./meadow.js";
import { relay } from "./relay.js";
import { serve } from "./server.js";

let browser: Browser;
beforeAll(async () => {
  browser = await launch();
});
afterAll(() => browser?.close());

const banner = (page: Page) => expect.poll(() => page.locator("#banner").textContent());

/** One player, behind the relay. `selves` has the entity that each enter gave them. */
async function start() {
  const server = await serve(inject("hello"));
  const wire = await relay(server.url);
  const page = await open(browser);
  const selves: number[] = [];
  page.on("websocket", (socket) =>
    socket.on("framereceived", ({ payload }) => {
      if (String(payload).startsWith('{"type":"enter"')) selves.push(JSON.parse(String(payload)).self);
    }),
  );
  await page.goto(wire.url);
  await expect.poll(async () => (await look(page)).me).toBeDefined();
  return { server, wire, page, selves };
}

/** Returns a count of the frames drawn from now on with no player in them. After a reload it fails. */
async function countBlanks(page: Page): Promise<() => Promise<number>> {
  const counter = await page.evaluateHandle(() => {
    const counter = { blanks: 0 };
    const check = () => {
      if (!drawn.at(-1)?.discs.some(({ radius }) => radius === 14)) counter.blanks++;
      requestAnimationFrame(check);
    };
    check();
    return counter;
  });
  return () => counter.evaluate(({ blanks }) => blanks);
}

test("a cut connection comes back as the same entity, with no blank frame, and a waiting shout is heard", async () => {
  const { wire, page, selves } = await start();
  const blanks = await countBlanks(page);
  wire.cut();
  await banner(page).toBe("Reconnecting…");
  for (const key of ["Enter", "h", "i", "Enter"]) await page.keyboard.press(key);
  wire.mend();
  await banner(page).toBe("");
  expect(await page.locator("#bubbles p").textContent()).toBe("hi");
  await collectCoin(page);
  expect([selves, await blanks()]).toEqual([[selves[0], selves[0]], 0]);
});

// Chromium doubles its delay of a new WebSocket with each that has failed. After 8 that is 20 ms, and after 16 up to 5 s.
test("a long outage costs few WebSockets, so the browser does not hold back the one that matters", async () => {
  const { wire, page } = await start();
  let [sockets, requests] = [0, 0];
  page.on("websocket", () => sockets++);
  page.on("request", () => requests++); // Each try makes one, to see if the server is up or to try WebTransport.
  wire.cut();
  await expect.poll(() => requests).toBeGreaterThanOrEqual(12);
  expect(sockets).toBeLessThanOrEqual(6);
  wire.mend();
  await banner(page).toBe("");
});

test("a connection that goes silent is replaced", async () => {
  const { wire, page, selves } = await start();
  wire.deafen();
  await expect.poll(() => selves).toEqual([selves[0], selves[0]]);
  await collectCoin(page);
});

test("after SIGTERM the page is back in a new process, with its entity and score", async () => {
  const { server, page, selves } = await start();
  await collectCoin(page);
  const [blanks, { me }] = [await countBlanks(page), await look(page)];
  expect(await server.stop()).toBe(0);
  await banner(page).toBe("Reconnecting…");
  await serve(inject("hello"), server);
  await banner(page).toBe("");
  expect(Number((await look(page)).me.text)).toBeGreaterThanOrEqual(Number(me.text));
  await collectCoin(page);
  expect([selves, await blanks()]).toEqual([[selves[0], selves[0]], 0]);
});

test("after kill -9 the page is back with its entity, and sees no rollback", async () => {
  const { server, page, selves } = await start();
  await collectCoin(page);
  await server.stop("SIGKILL");
  await banner(page).toBe("Reconnecting…");
  await serve(inject("hello"), server);
  await expect.poll(() => selves).toEqual([selves[0], selves[0]]);
  expect(await page.locator("#banner").textContent()).not.toMatch(/went back/);
  await collectCoin(page);
});

test("after a crash that loses the journal the page is back, and is told of the rollback", async () => {
  const { server, page } = await start();
  const blanks = await countBlanks(page);
  await server.stop("SIGKILL");
  rmSync(join(server.data, "orrery.journal"));
  await banner(page).toBe("Reconnecting…");
  await serve(inject("hello"), server);
  await banner(page).toMatch(/went back/);
  await collectCoin(page);
  expect(await blanks()).toBe(0);
});

test("a reload keeps the entity", async () => {
  const { page, selves } = await start();
  await page.reload();
  await expect.poll(async () => (await look(page)).me).toBeDefined();
  expect(selves).toEqual([selves[0], selves[0]]);
});
