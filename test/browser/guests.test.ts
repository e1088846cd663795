import { execFileSync } from "node:child_process";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, inject, test, vi } from "vitest";
import { launch, open } from "./browser.js";
import { serve } from "./server.js";

let browser: Browser;
beforeAll(async () => {
  browser = await launch();
});
afterAll(() => browser?.close());
afterEach(() => vi.unstubAllEnvs());

/** Loads the page, and returns whom it plays as. */
async function playerAt(page: Page, url: string): Promise<string> {
  await page.goto(url);
  await expect.poll(() => page.locator("#player").textContent()).toMatch(/^(guest|account):/);
  return (await page.locator("#player").textContent()) as string;
}

async function refusalAt(page: Page, url: string): Promise<string> {
  const [error] = await Promise.all([page.waitForEvent("pageerror"), page.goto(url)]);
  return error.message;
}

async function start(allowed?: RegExp) {
  const server = await serve(inject("arena"));
  const page = await open(browser, allowed);
  const guest = await playerAt(page, server.url);
  await expect.poll(() => page.context().cookies()).toHaveLength(1);
  return { server, page, guest };
}

// This is what Safari does after seven days: it spares only the cookies that a server has set.
const clearStorage = (page: Page) => page.evaluate(() => localStorage.clear());

test.each([
  ["in localStorage", (page: Page) => page.context().clearCookies()],
  ["in a cookie", clearStorage],
])("a guest who is only %s is back when the right data folder is", async (_, loseTheOtherCopy) => {
  const { server, page, guest } = await start();
  await server.stop();
  const wrong = await serve(inject("arena"), { url: server.url });
  const stranger = await playerAt(page, server.url);
  expect(stranger).not.toBe(guest);
  expect(await playerAt(page, server.url)).toBe(stranger);

  await wrong.stop();
  await loseTheOtherCopy(page);
  await serve(inject("arena"), server);
  expect(await playerAt(page, server.url)).toBe(guest);
});

test("a guest who is refused under NoGuests can still be taken over by an account", async () => {
  const { server, page, guest } = await start(/takes no guests/);
  await server.stop();
  await page.context().clearCookies();
  vi.stubEnv("ARENA_NO_GUESTS", "1");
  await serve(inject("arena"), server);
  expect(await refusalAt(page, server.url)).toMatch(/takes no guests/);
  expect(await playerAt(page, `${server.url}?account=ada`)).toBe(guest);
});

test("a guest survives the clearing of localStorage, in a cookie that scripts cannot read", async () => {
  const { server, page, guest } = await start();
  expect(await page.context().cookies()).toMatchObject([{ httpOnly: true, sameSite: "Strict", path: "/orrery/guest" }]);
  await clearStorage(page);
  expect(await playerAt(page, server.url)).toBe(guest);
  await clearStorage(page);
  expect(await playerAt(page, `${server.url}?account=ada`)).toBe(guest);
});

test("once an account has taken the guest over, the next visitor is a new guest", async () => {
  const { server, page, guest } = await start();
  expect(await playerAt(page, `${server.url}?account=ada`)).toBe(guest);
  expect(await playerAt(page, server.url)).not.toBe(guest);
});

test("a token function that gives null makes an error, and no guest", async () => {
  const { url } = await serve(inject("arena"));
  const page = await open(browser, /could not get a token/);
  expect(await refusalAt(page, `${url}?signedOut`)).toMatch(/the token function gave none/);
  expect(await page.evaluate(() => greeted)).toEqual([]);
});

test("a guest who comes between a rotation and the retiring of the old key stays, and one who does not is new", async () => {
  const { server, page, guest } = await start();
  const absent = await open(browser);
  const absentGuest = await playerAt(absent, server.url);
  await absent.goto("about:blank");
  await server.stop();
  execFileSync(inject("arena"), ["rotate-key", "--data", server.data], { stdio: "pipe" });
  const rotated = await serve(inject("arena"), server);
  expect(await playerAt(page, server.url)).toBe(guest);

  await rotated.stop();
  execFileSync(inject("arena"), ["retire-keys", "--data", server.data], { stdio: "pipe" });
  await serve(inject("arena"), server);
  expect(await playerAt(page, server.url)).toBe(guest);
  expect(await playerAt(absent, server.url)).not.toBe(absentGuest);
});
