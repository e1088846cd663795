import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, inject, test } from "vitest";
import { type Disc, launch, open } from "./browser.js";
import { collectCoin, distance, look } from "./meadow.js";
import { serve } from "./server.js";

let browser: Browser;
beforeAll(async () => {
  browser = await launch();
});
afterAll(() => browser?.close());

/** Starts a server, and two players who see each other. The socket is Ada's, and is in use only with UDP off. */
async function start(flags: string[] = []) {
  const server = await serve(inject("hello"), {}, flags);
  const [ada, bob] = [await open(browser), await open(browser)];
  const [socket] = await Promise.all([ada.waitForEvent("websocket"), ada.goto(server.url), bob.goto(server.url)]);
  for (const page of [ada, bob]) await expect.poll(async () => (await look(page)).other).toBeDefined();
  return { server, ada, bob, socket };
}

const towardMiddle = (me: Disc) => (me.x < 480 ? "ArrowRight" : "ArrowLeft");

/** Waits for ten updates in a row in which the other player does not move. */
async function waitUntilStill(watcher: Page): Promise<void> {
  let since = await look(watcher);
  const stillFor = async () => {
    const now = await look(watcher);
    if (distance(now.other, since.other) > 0) since = now;
    return now.received - since.received;
  };
  await expect.poll(stillFor).toBeGreaterThan(10);
}

test("each player sees the other walk, and both agree where they stop", async () => {
  const { ada, bob } = await start();
  for (const [walker, watcher] of [
    [ada, bob],
    [bob, ada],
  ]) {
    const { other: from } = await look(watcher);
    await walker.keyboard.down(towardMiddle(from));
    await expect.poll(async () => distance((await look(watcher)).other, from)).toBeGreaterThan(40);
    await walker.keyboard.up(towardMiddle(from));
    await waitUntilStill(watcher);
    await expect.poll(async () => distance((await look(watcher)).other, (await look(walker)).me)).toBeLessThan(0.5);
  }
});

test("a walking player is drawn further on even when no update has arrived since the last frame", async () => {
  const { ada, bob } = await start();
  const advanced = bob.waitForFunction(() => {
    const [before, after] = drawn.map(({ discs }) => discs.filter(({ radius }) => radius === 14));
    return drawn[0].received === drawn[1]?.received && before.some(({ x }, i) => x !== after[i].x);
  });
  let done = false;
  const paceUpAndDown = async () => {
    const key = towardMiddle((await look(ada)).me);
    await ada.keyboard.up(key === "ArrowLeft" ? "ArrowRight" : "ArrowLeft");
    await ada.keyboard.down(key);
    return done;
  };
  await Promise.all([advanced.finally(() => (done = true)), expect.poll(paceUpAndDown).toBe(true)]);
});

test("a coin is collected, and both players see the score", async () => {
  const { ada, bob } = await start();
  await collectCoin(ada);
  await expect.poll(async () => (await look(bob)).other.text === (await look(ada)).me.text).toBe(true);
});

test("a shout that holds markup shows as text to both, and typing it does not walk", async () => {
  const { ada, bob } = await start();
  const text = '<img src=x onerror="alert(1)"> <b>wasd</b> 🪐';
  const { other: from } = await look(bob);
  await ada.keyboard.press("Enter");
  await ada.keyboard.type(text);
  await ada.keyboard.press("Enter");
  for (const page of [ada, bob]) {
    expect(await page.locator("#bubbles p").textContent()).toBe(text);
    expect(await page.locator("img, b").count()).toBe(0);
  }
  await waitUntilStill(bob);
  expect(distance((await look(bob)).other, from)).toBe(0);
});

test("a shout that the game refuses comes back with the game's own words", async () => {
  const { ada } = await start();
  for (const key of ["Enter", "Space", "Enter"]) await ada.keyboard.press(key);
  await expect.poll(() => ada.locator("output").textContent()).toBe("say something first");
});

test("a held key stops when the page loses focus", async () => {
  const { ada, bob, socket } = await start(["--udp", "off"]);
  const inputs: Buffer[] = [];
  socket.on("framesent", ({ payload }) => Number(payload[0]) % 16 === 2 && inputs.push(payload as Buffer));
  const { other: from } = await look(bob);
  await ada.keyboard.down(towardMiddle(from));
  await expect.poll(async () => distance((await look(bob)).other, from)).toBeGreaterThan(0);
  // Headless pages all keep their focus, but a frame can take it from its parent for real.
  await ada.evaluate(() => document.body.appendChild(document.createElement("iframe")).contentWindow?.focus());

  // A wall would stop the player too, so check what was sent.
  await expect.poll(() => inputs.length).toBe(2);
  expect([...inputs[1]].slice(-2)).toEqual([0, 0]);
  await waitUntilStill(bob);
});

test("a client of another protocol version is told both versions, and does not retry", async () => {
  const server = await serve(inject("hello"), {}, ["--udp", "off"]);
  const page = await open(browser, /protocol/);
  await page.clock.install();
  await page.addInitScript(() => {
    const { send } = WebSocket.prototype;
    WebSocket.prototype.send = function (hello: string) {
      send.call(this, JSON.stringify({ ...JSON.parse(hello), protocol: 77 }));
    };
  });
  let sockets = 0;
  page.on("websocket", () => sockets++);
  await page.goto(server.url);

  await page.locator("#notice").waitFor();
  const notice = await page.locator("#notice").textContent();
  expect(notice?.match(/\d+/g)?.sort()).toEqual(["2", "77"]);
  await page.clock.runFor("05:00");
  expect(sockets).toBe(1);
});

test("the example's generated types are up to date", () => {
  const out = `${inject("hello")}.gen.ts`;
  execFileSync(inject("hello"), ["gen", "--out", out]);
  expect(readFileSync("examples/hello/web/game.gen.ts", "utf8")).toBe(readFileSync(out, "utf8"));
});
