import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, inject, onTestFinished, test } from "vitest";
import { launch, open } from "./browser.js";
import { journey, packOf, type Stop, selfOf, worldOf } from "./delver.js";
import { serve } from "./server.js";

let browser: Browser;
beforeAll(async () => {
  browser = await launch();
});
afterAll(() => browser?.close());

async function arrive(url: string, name: string): Promise<Page> {
  const page = await open(browser);
  await page.setViewportSize({ width: 800, height: 500 }); // drawn with no GPU
  await page.goto(url);
  await expect.poll(() => page.getByLabel("Your name").inputValue()).not.toBe("");
  await page.getByLabel("Your name").fill(name);
  await page.keyboard.press("Enter");
  await expect.poll(async () => (await selfOf(page))?.name?.text).toBe(name);
  return page;
}

const token = "sixteen-or-more!";

/** The fight runs in real time, so on a busy machine it could be lost. An operator's edit sees that it is not. */
async function fortify(page: Page, url: string): Promise<void> {
  const hero = await page.evaluate(() => ({ world: `${client.world.kind}/${client.world.key}`, entity: client.self }));
  const body = JSON.stringify({ ...hero, action: "set", component: "health", fields: { hp: 1e6, max: 1e6 } });
  const headers = { Authorization: `Bearer ${token}` };
  expect((await fetch(`${url}/orrery/admin/api/order`, { method: "POST", headers, body })).status).toBe(200);
}

const text = (page: Page, selector: string) => expect.poll(() => page.locator(selector).allTextContents());
const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();

// biome-ignore format: a route reads best on a line
const routes = {
  toWarden: [[23, 16.8], [23, 13], [20, 11.5]],
  toHall: [[12, 30], [20, 30], [22, 28.5], [34, 28.5]],
  toChest: [[34.5, 25, "loot"], [35, 29]],
  toLever: [[37, 29], [43, 29], [47, 28], [47, 14], [46.5, 7.5, "lever"]],
  toStairs: [[47, 14], [47, 28], [43, 29], [28, 29], [28, 23.5], [28, 11]],
  toBoard: [[23, 16.8], [26, 14]],
} satisfies Record<string, Stop[]>;

test("two players queue, fight and escape, and still have their loot after a restart", {
  timeout: 300_000,
}, async () => {
  const server = await serve(inject("delve"), {}, ["--admin-token", token]);
  const [ann, bob] = await Promise.all([arrive(server.url, "<u>Ann</u>"), arrive(server.url, "Bob")]);
  const both = (act: (page: Page) => Promise<unknown>) => Promise.all([ann, bob].map(act));
  await both((page) => journey(page, ...routes.toWarden));
  await both((page) => page.keyboard.press("e"));
  await both((page) => expect.poll(() => worldOf(page)).toBe("run"));
  await both((page) => fortify(page, server.url));
  expect(await ann.evaluate(() => client.view("delver", "name").map(({ name }) => name.text))).toContain("Bob");

  const predicted = await ann.evaluate(() => {
    for (const type of ["mousedown", "mouseup"]) {
      document
        .querySelector("#scene")
        ?.dispatchEvent(new MouseEvent(type, { clientX: 790, clientY: 270, bubbles: true }));
    }
    return client.view("shot").map(({ id }) => id < 0);
  });
  expect(predicted).toEqual([true]);

  const { toHall, toChest, toLever, toStairs } = routes;
  const [carriedOut] = await Promise.all([
    journey(ann, ...toHall, ...toChest, ...toLever, ...toStairs),
    journey(bob, ...toHall, ...toLever, ...toStairs),
  ]);
  await both((page) => expect.poll(() => worldOf(page)).toBe("hub"));
  await both(async (page) => expect((await selfOf(page))?.streak).toEqual({ escapes: 1 }));
  const [gold, pack] = [(await selfOf(ann))?.purse?.gold, await packOf(ann)];
  expect(gold).toBeGreaterThan(20);
  expect(pack).toEqual(carriedOut);

  expect(await server.stop()).toBe(0);
  await text(ann, "#banner").toEqual(["Connection lost. Reconnecting…"]);
  await serve(inject("delve"), server);
  await text(bob, "#banner").toEqual([""]);
  await ann.reload();
  await text(ann, "#gold").toEqual([`${gold} gold`]);
  expect(await packOf(ann)).toEqual(pack);

  await journey(bob, ...routes.toBoard);
  await bob.keyboard.press("e");
  await bob.getByRole("cell", { name: "<u>Ann</u>" }).waitFor();
  const [, , slain] = await bob.locator("#board td").allTextContents();
  expect(Number(slain)).toBeGreaterThan(0);
});

test("markup in names, chat and books shows as text", async () => {
  const { url } = await serve(inject("delve"));
  const [name, markup] = ["<u>Ann</u>", "<img src=x><u>hi</u>&amp;"];
  const [ann, bob] = await Promise.all([arrive(url, name), arrive(url, "Bob")]);
  const bubble = bob.locator("#bubbles").getByText(markup).waitFor();
  await ann.keyboard.press("Enter");
  await ann.keyboard.type(markup);
  await ann.keyboard.press("Enter");
  await bubble;
  await text(bob, "#log p").toEqual([`${name} ${markup}`]);

  await packOf(ann);
  await press(ann, "book");
  await press(ann, "Read");
  await ann.getByLabel("Title").fill(markup);
  await ann.getByLabel("Text").fill(`</textarea>${markup}`);
  await press(ann, "Write");
  await text(ann, "#verbs p").toEqual([markup]);
  await press(ann, "Drop");

  await bob.waitForFunction(() => client.view("item", "position").length);
  await bob.keyboard.press("e");
  await expect.poll(() => packOf(bob)).toContain(markup);
  await press(bob, markup);
  await press(bob, "Read");
  await text(bob, "#book cite").toEqual([`by ${name}`]);
  expect(await bob.getByLabel("Text").inputValue()).toBe(`</textarea>${markup}`);
  for (const page of [ann, bob]) expect(await page.locator("img, u").count()).toBe(0);
});

test("keys and a thumb both walk, and a phone has buttons", async () => {
  const { url } = await serve(inject("delve"));
  const phone = await browser.newContext({ viewport: { width: 390, height: 700 }, hasTouch: true, isMobile: true });
  onTestFinished(() => phone.close());
  const page = await phone.newPage();
  await page.goto(url);
  await text(page, "#gold").toEqual(["20 gold"]);
  const place = async () => (await selfOf(page))?.position ?? { x: 0, y: 0 };
  const start = await place();

  const screen = await phone.newCDPSession(page);
  await screen.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [{ x: 100, y: 400 }] });
  await screen.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: [{ x: 100, y: 460 }] });
  await expect.poll(async () => (await place()).y).toBeGreaterThan(start.y + 20);
  await screen.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await page.keyboard.down("a");
  await expect.poll(async () => (await place()).x).toBeLessThan(start.x - 10);

  await page.getByRole("button", { name: "Pack" }).tap();
  await page.getByRole("button", { name: "dagger" }).waitFor();
});
