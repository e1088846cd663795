import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, inject, test } from "vitest";
import { launch, open } from "./browser.js";
import { relay } from "./relay.js";
import { serve } from "./server.js";

let browser: Browser;
beforeAll(async () => {
  browser = await launch();
});
afterAll(() => browser?.close());

const press = (page: Page, name: string) => page.getByRole("button", { name }).click();
const log = (page: Page) => page.locator("li").allTextContents();

async function see(selector: string, text: string, ...pages: Page[]): Promise<void> {
  for (const page of pages) await expect.poll(() => page.locator(selector).last().textContent()).toBe(text);
}

async function visit(url: string, status = "hub"): Promise<Page> {
  const page = await open(browser);
  await page.goto(url);
  await see("#status", status, page);
  return page;
}

/** Two players in a match, in which Ada has tapped once. Her connection goes through the relay. */
async function duel() {
  const server = await serve(inject("arena"));
  const wire = await relay(server.url);
  const [ada, bob] = [await visit(wire.url), await visit(server.url)];
  for (const page of [ada, bob]) await press(page, "red");
  await see("#status", "match", ada, bob);
  await press(ada, "tap");
  await see("#taps", "0 1", ada, bob);
  return { server, wire, ada, bob };
}

test("two players queue, meet in a match that outlasts a restart, get its result and go home", async () => {
  const server = await serve(inject("arena"));
  const [ada, bob] = [await visit(server.url), await visit(server.url)];
  await press(ada, "red");
  await press(bob, "blue");
  await see("#status", "waiting for red", ada);
  await see("#status", "waiting for blue", bob);
  await press(ada, "cancel");
  await see("#status", "hub", ada);
  await press(ada, "blue");
  await see("#status", "match", ada, bob);
  await press(ada, "tap");
  await see("#taps", "0 1", ada, bob);

  expect(await server.stop()).toBe(0);
  await see("li", "reconnecting", ada, bob);
  await press(ada, "tap");
  await serve(inject("arena"), server);
  await see("#taps", "0 2", ada, bob);
  await press(ada, "tap");
  await see("#status", "hub", ada, bob);
  const story = ["newWorld: match", "reconnecting", "connected", "return: match"];
  expect(await log(ada)).toEqual([...story, "you won", "newWorld: hub"]);
  expect(await log(bob)).toEqual([...story, "another won", "newWorld: hub"]);
});

test("a command whose answer is cut off is carried out once", async () => {
  const { wire, ada, bob } = await duel();
  wire.deafen();
  await press(ada, "tap");
  await see("#taps", "0 2", bob);
  wire.cut();
  wire.mend();
  await see("#taps", "0 2", ada);
  await press(bob, "tap");
  await see("#taps", "1 2", ada, bob);
  expect(await log(ada)).toEqual(["newWorld: match", "reconnecting", "connected", "return: match"]);
});

test("a player who is away when the match ends still gets the result, and then the hub", async () => {
  const { wire, ada, bob } = await duel();
  wire.cut();
  for (let taps = 0; taps < 3; taps++) await press(bob, "tap");
  await see("#status", "hub", bob);
  wire.mend();
  await see("#status", "hub", ada);
  expect((await log(ada)).slice(1)).toEqual(["reconnecting", "another won", "connected", "newWorld: hub"]);
});

test("a spectator finds the match in the list, watches it, cannot tap, and hears the result", async () => {
  const { server, ada } = await duel();
  const eve = await visit(`${server.url}?watch`, "match");
  await see("#taps", "0 1", eve);
  await press(eve, "tap");
  await see("li", "tap: rejected", eve);
  await press(ada, "tap");
  await see("#taps", "0 2", eve);
  await press(ada, "tap");
  await expect.poll(() => log(eve)).toContain("another won");
});

test("a panic undoes its command, and the match goes on", async () => {
  const { ada, bob } = await duel();
  await press(ada, "panic");
  await see("li", "panic: rejected", ada);
  await press(bob, "tap");
  await see("#taps", "1 1", ada, bob);
  expect(await log(bob)).not.toContain("rollback: match");
});

test("a failure of the world rolls the match back, on the same connections", async () => {
  const { ada, bob } = await duel();
  await press(bob, "tap");
  await see("#taps", "1 1", ada, bob);
  await press(ada, "crash");
  await see("li", "rollback: match", ada, bob);
  expect(await log(ada)).toEqual(["newWorld: match", "crash: rolledBack", "rollback: match"]);
  expect(await ada.locator("#taps").textContent()).not.toContain("2");
});

test("a player who leaves says so, and is gone", async () => {
  const { ada, bob } = await duel();
  const tags = await ada.evaluateHandle(() => {
    const sent: number[] = [];
    const { send } = WebSocket.prototype;
    WebSocket.prototype.send = function (message: Uint8Array<ArrayBuffer>) {
      sent.push(message[0]);
      send.call(this, message);
    };
    return sent;
  });
  await press(ada, "quit");
  await see("#taps", "0", bob);
  expect([(await tags.jsonValue()).at(-1), (await log(ada)).slice(-2)]).toEqual([4, ["closed", "left"]]);
});

test("a page that was made for other types is refused, naming the type", async () => {
  const server = await serve(inject("arena"));
  const page = await open(browser, /has changed/);
  await page.route("**/main.ts", async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: (await response.text()).replace(/name: ?"winner"/, 'name:"loser"') });
  });
  const [error] = await Promise.all([page.waitForEvent("pageerror"), page.goto(server.url)]);
  expect(error.message).toContain('message "result"');
});

test("the game's generated types are up to date", () => {
  const generated = execFileSync(inject("arena"), ["gen"], { encoding: "utf8" });
  expect(readFileSync("test/browser/arena/web/game.gen.ts", "utf8")).toBe(generated);
});
