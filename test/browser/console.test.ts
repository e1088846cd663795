import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, inject, onTestFinished, test, vi } from "vitest";
import { launch, open } from "./browser.js";
import { look } from "./meadow.js";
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

/** Starts a server, a player, and an operator who has followed the link that a server prints. */
async function start(game: "hello" | "arena", query = "") {
  const server = await serve(inject(game));
  const [player, operator] = [await open(browser), await open(browser)];
  await operator.setViewportSize({ width: 1400, height: 900 });
  await Promise.all([player.goto(server.url + query), operator.goto(`${server.url}/orrery/admin/#${token}`)]);
  return { server, player, operator };
}

const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).first().click();
const follow = (page: Page, name: string) => page.getByRole("link", { name }).first().click();
const see = (page: Page, text: string | RegExp) => page.getByText(text).first().waitFor({ timeout: 60_000 });

async function edit(page: Page, field: string, text: string): Promise<void> {
  await page.getByLabel(field, { exact: true }).fill(text);
  await page.keyboard.press("Enter");
}

async function confirm(page: Page, verb: string, label: string, text: string): Promise<void> {
  await page.getByRole("dialog").getByLabel(label).fill(text);
  await page.getByRole("dialog").getByRole("button", { name: verb }).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

test("an operator watches a world, edits a player, and pauses, steps and resumes it", async () => {
  const { player, operator } = await start("hello");
  await follow(operator, "meadow/0");
  expect(operator.url()).not.toContain(token);
  await see(operator, "21 in view");
  await see(operator, "motion.Move");
  await press(operator, "Pause");
  await see(operator, "paused");

  await follow(operator, "guest:");
  await edit(operator, "score.coins", "many");
  await see(operator, /coins is "many", which is not a whole number/);
  await edit(operator, "score.coins", "41");
  await expect.poll(async () => (await look(player)).me?.text).toBe("41");
  await edit(operator, "position.x", "333");
  await expect.poll(async () => (await look(player)).me.x).toBeCloseTo(333, 0);

  const step = async () =>
    Number(/step (.*)/.exec(await operator.locator(".figures").innerText())?.[1].replace(",", ""));
  const paused = await step();
  await press(operator, "Step");
  await expect.poll(step).toBe(paused + 1);
  await press(operator, "Resume");
  await expect.poll(step).toBeGreaterThan(paused + 5);
  await player.keyboard.down("ArrowRight");
  await operator.getByRole("region", { name: "Bytes by component" }).getByText("position").waitFor();
});

test("a click on the map inspects what is drawn there, and destroying it reaches the player", async () => {
  const { player, operator } = await start("hello");
  await follow(operator, "meadow/0");
  await press(operator, "Pause"); // or a coin that is collected would be replaced
  await see(operator, "paused");
  await see(operator, "21 in view");
  await operator.evaluate(() => {
    const pen = CanvasRenderingContext2D.prototype;
    const arc = pen.arc;
    pen.arc = function (x, y, radius, ...rest) {
      if (radius === 4) this.canvas.dataset.dots = `${x},${y} ${this.canvas.dataset.dots ?? ""}`.slice(0, 400);
      arc.call(this, x, y, radius, ...rest);
    };
  });
  const map = operator.locator("canvas[data-dots]");
  const [x = 0, y = 0] = ((await map.getAttribute("data-dots")) ?? "").split(" ")[5].split(",").map(Number);
  await map.click({ position: { x, y }, force: true });
  await press(operator, "Destroy");
  await operator.getByRole("dialog").getByRole("button", { name: "Destroy" }).click();
  await see(operator, /entity \d+ is dead or asleep/);
  await expect.poll(async () => (await look(player)).coins.length).toBe(19);
});

test("an announcement and a kick reach the player", async () => {
  const { player, operator } = await start("arena");
  await follow(operator, "Players");
  await see(operator, "playing");
  await press(operator, "Announce");
  await confirm(operator, "Send", "Text", markup);
  await see(player, markup);
  await press(operator, "Kick");
  await confirm(operator, "Kick", "Reason", "<b>enough</b>");
  await see(player, "kicked");
  await see(operator, "Nobody is here");
});

test("a player whose name is markup is shown as text, banned over a restart, and let back in", async () => {
  const { server, player, operator } = await start("arena", `?account=${encodeURIComponent(markup)}`);
  await follow(operator, "hub/0");
  await follow(operator, markup);
  await operator.locator(".inspector").getByText(markup).waitFor();
  await press(operator, "Ban");
  await confirm(operator, "Ban", "Reason", "<script>x</script>");
  await see(player, "kicked");
  expect(await operator.locator("main img, main script").count()).toBe(0);

  await server.stop();
  await see(operator, "The server cannot be reached");
  await serve(inject("arena"), server);
  await follow(operator, "Bans");
  await see(operator, markup);
  await see(operator, "<script>x</script>");
  await press(operator, "Unban");
  await see(operator, "Nobody is banned");
  await player.reload();
  await player.locator("#status").getByText("hub").waitFor();
  expect(await operator.title()).toBe("arena · Orrery console");
  await expect(
    operator.evaluate((html) => document.body.insertAdjacentHTML("beforeend", html), markup),
  ).rejects.toThrow("TrustedHTML");
});

test("the console asks for the token, and refuses a wrong one", async () => {
  const server = await serve(inject("hello"));
  const page = await open(browser);
  await page.goto(`${server.url}/orrery/admin`);
  await edit(page, "Admin token", "wrong");
  await see(page, "The server did not take that token.");
  await edit(page, "Admin token", token);
  await see(page, "No world is running");
  await page.reload();
  await press(page, "Sign out");
  await page.reload();
  await see(page, "Admin token");
});

test("no other page in the operator's browser can make a call or frame the console", async () => {
  const { server, operator } = await start("hello");
  await see(operator, "meadow/0");
  const site = createServer((_, response) => response.end("another site")).listen(0, "127.0.0.1");
  onTestFinished(() => void site.close());
  await once(site, "listening");
  const admin = `${server.url}/orrery/admin/`;
  const other = await operator.context().newPage();
  const pause = () =>
    other.evaluate(
      async ([admin, token]) => {
        const request = { method: "POST", body: '{"world":"meadow/0","action":"pause"}' };
        await fetch(`${admin}api/order`, { ...request, mode: "no-cors", credentials: "include" }).catch(() => {});
        const headers = { Authorization: `Bearer ${sessionStorage.getItem(sessionStorage.key(0) ?? "") ?? token}` };
        const response = await fetch(`${admin}api/order`, { ...request, headers }).catch(() => undefined);
        return response?.status ?? "blocked";
      },
      [admin, other.url().startsWith(server.url) ? "" : token],
    );

  await other.goto(server.url); // the game's own page, which has the console's origin
  expect(await pause()).toBe(401);
  await other.goto(`http://127.0.0.1:${(site.address() as AddressInfo).port}`); // which even knows the token
  expect(await pause()).toBe("blocked");
  const refusal = other.waitForEvent("console", (message) => message.text().includes("frame-ancestors"));
  await other.setContent(`<iframe src="${admin}#${token}"></iframe>`);
  await refusal;

  await operator.bringToFront();
  await follow(operator, "meadow/0");
  await operator.locator(".title").getByText("running").waitFor();
});

test("the game's page cannot read the token in the console's own tab, and going back finds it again", async () => {
  const { server, operator } = await start("hello");
  await follow(operator, "Players");
  await operator.goto(server.url);
  expect(await operator.evaluate(() => JSON.stringify([sessionStorage, history.state]))).not.toContain(token);
  await operator.goBack();
  await see(operator, "playing");
  await press(operator, "Sign out");
  await operator.goBack();
  await operator.reload();
  await see(operator, "Admin token");
});

test("the console waits for a drain that takes minutes", async () => {
  const { url } = await serve(inject("hello"));
  const page = await open(browser);
  await page.clock.install();
  await page.route("**/api/game", async (route) =>
    route.fulfill({ json: { ...(await (await route.fetch()).json()), clustered: true } }),
  );
  await page.route("**/api/drain", async (route) => {
    await page.clock.fastForward("04:00");
    await route.fulfill({ json: { moved: 7 } });
  });
  await page.goto(`${url}/orrery/admin/#${token}`);
  await press(page, "Drain this node");
  await press(page, "Drain");
  await expect.poll(() => page.locator(".toast, dialog .problem").first().textContent()).toContain("7 worlds");
});
