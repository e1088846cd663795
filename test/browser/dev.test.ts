import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFailed, onTestFinished, test, vi } from "vitest";
import { launch, open } from "./browser.js";

vi.setConfig({ testTimeout: 600_000, hookTimeout: 600_000 }); // each edit is a build

const repository = resolve(import.meta.dirname, "../..");
const home = mkdtempSync(join(tmpdir(), "orrery-dev-test-"));
const tool = join(home, "orrery");

let browser: Browser;
beforeAll(async () => {
  execFileSync("go", ["build", "-o", tool, "./cmd/orrery"], { cwd: repository });
  execFileSync(tool, ["new", "tag", "--engine", repository], { cwd: home, stdio: "pipe" });
  browser = await launch();
});
afterAll(async () => {
  await browser?.close();
  rmSync(home, { recursive: true });
});

/** A copy of the new game. Its players start with seven stars, and none is left to catch. */
function newGame() {
  const folder = mkdtempSync(join(home, "game-"));
  cpSync(join(home, "tag"), folder, { recursive: true });
  const read = (name: string) => readFileSync(join(folder, name), "utf8");
  /** Saves as many editors do, by a rename. */
  const edit = (name: string, from: string, to: string) => {
    expect(read(name)).toContain(from);
    writeFileSync(join(folder, ".saving"), read(name).replace(from, to));
    renameSync(join(folder, ".saving"), join(folder, name));
  };
  edit("game.go", "Score{},", "Score{Stars: 7},");
  edit("game.go", "sim.OnStart(placeStar),", "");
  return { folder, read, edit };
}

async function startDev(folder: string, addr = "127.0.0.1:0") {
  const env = { ...process.env, TMPDIR: home }; // a dev that is killed leaves its builds
  const child = spawn(tool, ["dev", "--addr", addr], { cwd: folder, env, stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "close").then(([code]) => code);
  let log = "";
  child.stderr.on("data", (text) => {
    log += text;
  });
  const stop = (signal: NodeJS.Signals) => child.kill(signal) && exited;
  onTestFailed(() => console.error(log));
  onTestFinished(async () => void (await stop("SIGTERM")));
  /** Waits for the terminal to say something, from now on. */
  const says = (text: string) => {
    const from = log.length;
    return expect.poll(() => log.slice(from), { timeout: 300_000 }).toContain(text);
  };
  await expect.poll(() => log).toContain("listening at");
  return { url: /listening at (\S+)/.exec(log)?.[1] ?? "", says, stop, log: () => log };
}

// Reading a page throws while it reloads. expect.poll then tries again, and reports the last error if it times out.
const me = (page: Page) => page.evaluate(() => drawn.at(-1)?.discs.find(({ edge }) => edge === "#ffffff"));
const panel = (page: Page) => page.locator("orrery-dev section");
const shown = (page: Page) => expect.poll(() => panel(page).allTextContents().then(String), { timeout: 300_000 });
const loadedAt = (page: Page) => page.evaluate(() => performance.timeOrigin);

/** Shows that the page is live by what the server alone can do: another player appears. */
async function expectPlaying(page: Page): Promise<void> {
  const visitor = await open(browser);
  await visitor.goto(page.url());
  await expect.poll(() => me(visitor)).toBeDefined();
  const { x, y } = (await me(visitor)) ?? {};
  const seen = () => page.evaluate(() => drawn.at(-1)?.discs);
  await expect.poll(seen).toContainEqual(expect.objectContaining({ x, y }));
  expect((await me(page))?.text).toBe("7");
  await visitor.close();
}

async function play(url: string): Promise<Page> {
  const page = await open(browser);
  await page.goto(url);
  await expect.poll(() => me(page), { timeout: 300_000 }).toMatchObject({ text: "7" });
  return page;
}

test("the world outlasts each change; pages reconnect for Go, and reload for the page or the types", async () => {
  const game = newGame();
  const dev = await startDev(game.folder);
  const page = await play(dev.url);
  const [before, first] = [await me(page), await loadedAt(page)];

  mkdirSync(join(game.folder, "rules/start"), { recursive: true });
  game.edit("game.go", "Stars: 7", "Stars: start.Stars");
  game.edit("game.go", '"time"', '"time"\n"example.com/tag/rules/start"');
  await shown(page).toContain("rules/start");
  writeFileSync(join(game.folder, "rules/start/start.go"), "package start\nconst Stars = 3\n");
  await dev.says("running at");
  await expectPlaying(page);
  expect([await me(page), await loadedAt(page), await panel(page).count()]).toEqual([before, first, 0]);

  game.edit("web/index.html", "Catch the star", "Chase the star");
  await page.getByText("Chase the star").waitFor({ timeout: 300_000 });
  await expect.poll(() => me(page)).toEqual(before);

  const second = await loadedAt(page);
  game.edit("game.go", "struct{ Stars int32 }", "struct{ Stars, Moons int32 }");
  await dev.says("running at");
  await expect.poll(() => loadedAt(page)).not.toBe(second);
  await expect.poll(() => me(page)).toEqual(before);
  expect(game.read("web/game.gen.ts")).toContain("moons: number");
  execFileSync(join(repository, "node_modules/.bin/tsc"), { cwd: game.folder, stdio: "inherit" });

  await expect.poll(() => page.evaluate(() => datagramsSent)).toBeGreaterThan(0);

  const rival = await page.context().newPage(); // the same player, so the first page's client closes for good
  await rival.goto(dev.url);
  await expect.poll(() => page.locator("output").textContent()).toMatch(/\w/);
  await rival.close();
  game.edit("game.go", "= 220", "= 200");
  await dev.says("running at");
  await expectPlaying(page);

  expect(dev.log()).not.toContain("another origin");
  expect(dev.log().match(/msg=serving/g)).toHaveLength(5); // what the game saves, and dev writes, restarts nothing
  expect(await dev.stop("SIGINT")).toBe(0);
});

test("each kind of fault shows on the page and in the terminal, and the old build plays on", async () => {
  const game = newGame();
  const dev = await startDev(game.folder);
  const page = await play(dev.url);
  const first = await loadedAt(page);

  let mend = () => {};
  for (const [file, from, to, complaint] of [
    ["game.go", "= 220", '= "<b>fast</b>"', '"<b>fast</b>"'],
    ["web/main.ts", "clear();", "clear(;", "web/main.ts:19:"],
    ["game.go", "Star struct{}", "Star struct{ Rays []int }", "sim.List"],
    ["game.go", '("score"', '("points"', 'sim.Renamed("score"'],
    ["main.go", "Bot: bot", 'Bot: bot, Started: func(*orrery.Server) { panic("not today") }', "panic: not today"],
  ]) {
    expect(dev.log()).not.toContain("shutting down"); // only the last fault takes a real start to find
    mend();
    game.edit(file, from, to);
    mend = () => game.edit(file, to, from);
    await shown(page).toContain(complaint);
    await shown(page).toContain("still running");
    await expect.poll(dev.log).toContain(complaint);
    await expectPlaying(page);
  }
  mend();
  await shown(page).toBe("");
  expect(await loadedAt(page)).toBe(first);
});

test("a page waits for a first build, and comes back after a crash of the game or of dev", async () => {
  const game = newGame();
  game.edit("game.go", "= 220", "= fast");
  game.edit("main.go", '"embed"', '"embed"\n"os"\n"time"');
  const fuse = 'func init() { go func() { for os.Remove("fuse") != nil { time.Sleep(1e7) }; panic("bang") }() }';
  game.edit("main.go", "func main()", `${fuse}\nfunc main()`);
  const dev = await startDev(game.folder);
  const page = await open(browser);
  await page.goto(dev.url);
  await shown(page).toContain("undefined: fast");
  game.edit("game.go", "= fast", "= 220");
  await expect.poll(() => me(page), { timeout: 300_000 }).toBeDefined();

  expect(existsSync(join(game.folder, "data/tag/orrery.db-wal"))).toBe(true);
  await dev.stop("SIGKILL");
  await shown(page).toContain("orrery dev has stopped");
  // The game closes its saves in good order, which takes their log away.
  await expect.poll(() => existsSync(join(game.folder, "data/tag/orrery.db-wal"))).toBe(false);
  const again = await startDev(game.folder, new URL(dev.url).host);
  await again.says("running at");
  await shown(page).toBe("");
  await expectPlaying(page);

  writeFileSync(join(game.folder, "fuse"), "");
  await shown(page).toMatch(/The game has stopped.*panic: bang/s);
  game.edit("game.go", "= 220", "= 200");
  await again.says("running at");
  await expectPlaying(page);
});
