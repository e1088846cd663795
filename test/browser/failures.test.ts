import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, beforeAll, expect, inject, test, vi } from "vitest";
import { launch, open } from "./browser.js";
import { serve } from "./server.js";

const token = "sixteen-or-more!";
const markup = `<img src=x onerror="document.title='owned'">`;

let browser: Browser;
beforeAll(async () => {
  vi.stubEnv("ORRERY_ADMIN_TOKEN", token);
  browser = await launch();
});
afterAll(() => {
  vi.unstubAllEnvs();
  return browser?.close();
});

/** Starts a server whose game has a bug until `fix` is called, and an operator on the page of failures. */
async function start() {
  const bug = join(mkdtempSync(join(dirname(inject("arena")), "bug-")), "bug");
  writeFileSync(bug, "");
  vi.stubEnv("ARENA_BUG", bug);
  const { url } = await serve(inject("arena"));
  const operator = await open(browser);
  await operator.setViewportSize({ width: 1400, height: 900 });
  await operator.goto(`${url}/orrery/admin/#${token}`);
  await operator.getByRole("link", { name: "Failures" }).click();
  const visit = async (kind: string, account = "ann", allowed?: RegExp) => {
    const player = await open(browser, allowed);
    await player.goto(`${url}?${new URLSearchParams({ kind, account })}`);
    return player;
  };
  return { operator, visit, fix: () => rmSync(bug) };
}

const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const entries = (page: Page, name: string, hasText = "") =>
  region(page, name).getByRole("listitem").filter({ hasText });
const alarms = (page: Page) => entries(page, "Quarantine", "alarm {");
const alarm = (page: Page, number: number) => entries(page, "Quarantine", `"number":${number}`);
const buttonIn = (within: Page | Locator, name: string) => within.getByRole("button", { name, exact: true });
const press = (within: Page | Locator, name: string) => buttonIn(within, name).click();
const see = (within: Page | Locator, text: string) => within.getByText(text).first().waitFor({ timeout: 60_000 });
const expectCount = (locator: Locator, count: number) => expect.poll(() => locator.count()).toBe(count);
const expectText = (locator: Locator, text: string) => expect.poll(() => locator.textContent()).toBe(text);

/** Each alarm that rings adds its number to the player's taps, and each gift adds 100. */
const expectTaps = (player: Page, taps: number) => expectText(player.locator("#taps"), `${taps}`);

test("a timer that panics is listed, and a retry is refused until the bug is fixed", async () => {
  const { operator, visit, fix } = await start();
  await see(operator, "No game code has failed");
  const player = await visit("workshop");
  await expectCount(alarms(operator), 3);
  await expectText(operator.locator("nav .counter"), "6");
  expect(await alarm(operator, 2).innerText()).toMatch(
    /^timer\s+OnTimer\[main.Alarm\] main.ring\s+entity \d+ · player account:ann\s+since .*no bell for account:ann\s+alarm {"number":2,"owner":"account:ann"}$/s,
  );

  await press(alarm(operator, 2), "Retry");
  await see(operator.getByRole("alert"), "failed again, so it is still in quarantine: no bell for account:ann");
  await see(entries(operator, "Recent failures", "no bell"), "4 times");
  await press(operator, "Dismiss");

  fix();
  await press(alarm(operator, 2), "Retry");
  await expectTaps(player, 2);
  await expectCount(alarms(operator), 2);
  await press(region(operator, "Quarantine"), "Retry all");
  await expectTaps(player, 6);
  await see(operator, "No open world has anything in quarantine.");
  await expectText(operator.locator("nav .counter"), "2");
});

test("a drop asks first, and what is dropped never runs", async () => {
  const { operator, visit, fix } = await start();
  const player = await visit("workshop");
  const dialog = operator.getByRole("dialog");
  await press(alarm(operator, 1), "Drop");
  await press(dialog, "Cancel");
  await press(alarm(operator, 2), "Drop");
  await see(dialog, '"number":2');
  await press(dialog, "Drop");
  await expectCount(alarms(operator), 2);

  fix();
  await press(alarm(operator, 1), "Retry");
  await expectTaps(player, 1);
  await press(region(operator, "Quarantine"), "Drop all");
  await press(dialog, "Drop all");
  await see(operator, "No open world has anything in quarantine.");
  await press(region(operator, "Parked posts"), "Retry all");
  await expectTaps(player, 201);
});

test("an entity that a system passes over has one button, which lets the system have it again", async () => {
  const { operator, visit, fix } = await start();
  await visit("workshop");
  const gear = entries(operator, "Quarantine", "the gear is jammed");
  await expect.poll(() => gear.getByRole("button").allTextContents()).toEqual(["Let it run again"]);
  fix();
  await press(gear, "Let it run again");
  await expectCount(gear, 0);
  expect(await alarms(operator).count()).toBe(3);
});

test("the second click of a double click does nothing to the row that has moved under it", async () => {
  const { operator, visit, fix } = await start();
  const player = await visit("workshop");
  const posts = entries(operator, "Parked posts");
  await expectCount(posts, 2);
  await expectCount(alarms(operator), 3);
  fix();
  const place = await buttonIn(posts.first(), "Retry").boundingBox();
  await buttonIn(posts.first(), "Retry").click();
  await expectCount(posts, 1);
  expect(await buttonIn(posts, "Retry").boundingBox()).toEqual(place);
  await operator.mouse.down({ clickCount: 2 });
  await operator.mouse.up({ clickCount: 2 });

  await press(alarm(operator, 1), "Retry"); // This comes after whatever the second click did.
  await expectCount(alarms(operator), 2);
  await expectTaps(player, 101);
  expect(await posts.count()).toBe(1);
});

test("a parked post comes back while the bug is there, and is then delivered or dropped", async () => {
  const { operator, visit, fix } = await start();
  const player = await visit("workshop");
  const [socks, hat] = [entries(operator, "Parked posts", "socks"), entries(operator, "Parked posts", "hat")];
  expect(await socks.innerText()).toMatch(
    /^to account:ann\s+from workshop\/0.*cannot unwrap socks for account:ann\s+gift {"note":"socks for account:ann"}$/s,
  );
  await press(socks, "Retry");
  await see(entries(operator, "Recent failures", "cannot unwrap"), "3 times");
  await see(entries(operator, "Parked posts").nth(1), "socks"); // It is now the newest.

  fix();
  await press(hat, "Drop");
  await press(operator.getByRole("dialog"), "Drop");
  await expectCount(hat, 0);
  await press(socks, "Retry");
  await expectTaps(player, 100);
  await see(operator, "No post is parked.");
});

test("an open stack stays open and in its place when failures happen again", async () => {
  const { operator, visit } = await start();
  await visit("workshop");
  const recent = entries(operator, "Recent failures");
  await expectCount(recent, 3);
  const bell = entries(operator, "Recent failures", "no bell");
  await bell.locator("summary").click();
  const order = await recent.locator(".code").allTextContents();

  await visit("workshop", "bob");
  await see(entries(operator, "Recent failures", "cannot unwrap"), "4 times");
  await press(alarm(operator, 1).filter({ hasText: "bob" }), "Retry");
  await see(bell, "7 times");
  await see(bell, "no bell for account:bob");
  expect(await recent.locator(".code").allTextContents()).toEqual(order);
  await press(entries(operator, "Parked posts").first(), "Retry");
  await see(entries(operator, "Recent failures", "cannot unwrap"), "5 times");
  expect(await bell.locator("pre").isVisible()).toBe(true);
  expect(await bell.locator("pre").innerText()).toMatch(/main\.ring\n.*workshop\.go:\d+/);
  expect(await recent.locator(".code").allTextContents()).toEqual(order);
});

test("a world that panics in OnStart is stopped, and is reopened from either page", async () => {
  const { operator, visit, fix } = await start();
  await visit("cellar", "ann", /./);
  const flood = entries(operator, "Recent failures", "the cellar is flooded");
  await press(entries(operator, "Stopped worlds", "cellar/0"), "Reopen");
  await see(flood, "2 times");

  await operator.getByRole("link", { name: "Worlds" }).click();
  // The new entry of the history gets its share of the token only in the hashchange event.
  await operator.waitForFunction("history.state !== null");
  await operator.reload();
  await expectText(operator.locator("nav .counter"), "1");
  const row = operator.getByRole("row").filter({ hasText: "cellar/0" });
  await see(row, "stopped");
  await row.getByRole("link").click();
  await see(region(operator, "Stopped worlds"), "cellar/0");
  await operator.goBack();

  fix();
  await press(row, "Reopen");
  await operator.locator("nav .counter").waitFor({ state: "hidden" });
  await see(await visit("cellar"), "cellar");
  await expectCount(buttonIn(row, "Reopen"), 0);
  await row.getByRole("link").click();
  await see(operator.locator(".title"), "running");
});

test("a player's markup stays text, and their long name does not widen a narrow page", async () => {
  const { operator, visit } = await start();
  await operator.setViewportSize({ width: 375, height: 800 });
  await visit("workshop", markup + "W".repeat(60));
  for (const name of ["Quarantine", "Parked posts", "Recent failures"]) await see(region(operator, name), markup);
  await press(alarm(operator, 1), "Retry");
  await see(operator.getByRole("alert"), markup);
  await press(entries(operator, "Parked posts").first(), "Drop");
  await see(operator.getByRole("dialog"), markup);
  expect(await operator.locator("img").count()).toBe(1); // The logo.
  expect(await operator.title()).toBe("arena · Orrery console");
  const overflowing = await operator
    .locator("html, .panel, .toast, dialog")
    .evaluateAll((all) => all.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.outerHTML));
  expect(overflowing).toEqual([]);
});

test("lost cores are a warning, which is shown even while the quarantine cannot be listed", async () => {
  const { operator } = await start();
  await operator.route("**/api/failures", (route) =>
    route.fulfill({ json: { failures: [], stopped: [], lostCores: 2 } }),
  );
  await operator.route("**/api/quarantine", (route) => route.fulfill({ status: 500, body: "the store is down" }));
  await operator.reload();
  await see(operator.getByRole("alert"), "2 cores are lost");
  await see(operator.getByRole("alert"), "cannot be listed: the store is down");
});
