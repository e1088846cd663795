import { execFile } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import type { Browser, Page } from "playwright-core";
import { build, createServer, preview } from "vite";
import { afterAll, beforeAll, expect, inject, onTestFinished, test, vi } from "vitest";
import { launch } from "./browser.js";
import { serve } from "./server.js";

const repository = resolve(import.meta.dirname, "../..");
const project = mkdtempSync(join(tmpdir(), "orrery-package-"));
const run = (program: string, ...args: string[]) => promisify(execFile)(program, args, { cwd: project });
const node = (script: string) => run(process.execPath, "--input-type=module", "--eval", script);
const tsc = (...args: string[]) => run(join(repository, "node_modules/.bin/tsc"), "--strict", "--types", "", ...args);

let browser: Browser;
// The client comes from its packed file. Its neighbours are linked from here, so that no registry is needed.
beforeAll(async () => {
  cpSync(join(repository, "test/browser/pixi"), project, { recursive: true });
  writeFileSync(join(project, "package.json"), '{ "private": true, "type": "module" }');
  const packed = (await run("npm", "pack", "--silent", join(repository, "sdk/js"))).stdout.trim();
  const neighbours = ["pixi.js", "ws"].map((name) => join(repository, "node_modules", name));
  await run("npm", "install", "--offline", "--ignore-scripts", "--no-audit", `./${packed}`, ...neighbours);
  await run(inject("hello"), "gen", "--out", "game.gen.ts");
  browser = await launch();
});
afterAll(async () => {
  await browser?.close();
  rmSync(project, { recursive: true });
});

/** The mean x of the white pixels on the screen, which are the player. */
async function whereAmI(page: Page): Promise<number> {
  return page.evaluate(
    async (png) => {
      const picture = await createImageBitmap(await (await fetch(`data:image/png;base64,${png}`)).blob());
      const pen = new OffscreenCanvas(960, 600).getContext("2d") as OffscreenCanvasRenderingContext2D;
      pen.drawImage(picture, 0, 0);
      const pixels = new Uint32Array(pen.getImageData(0, 0, 960, 600).data.buffer);
      const xs = [...pixels.keys()].filter((i) => pixels[i] === 0xffffffff).map((i) => i % 960);
      return xs.reduce((sum, x) => sum + x, 0) / xs.length;
    },
    (await page.screenshot()).toString("base64"),
  );
}

const options = { root: project, logLevel: "error" } as const;
const anyPort = { host: "127.0.0.1", port: 0 };

test.each([
  ["dev server", async () => (await createServer({ ...options, server: anyPort })).listen()],
  ["build", () => build(options).then(() => preview({ ...options, preview: anyPort }))],
])("a PixiJS page plays from Vite's %s", async (_, start) => {
  vi.stubEnv("GAME", (await serve(inject("hello"))).url);
  const vite = await start();
  onTestFinished(() => vite.close());
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  await page.goto(vite.resolvedUrls?.local[0] ?? "");

  await expect.poll(() => whereAmI(page)).toBeGreaterThan(0);
  const from = await whereAmI(page);
  await page.keyboard.down(from < 480 ? "ArrowRight" : "ArrowLeft");
  await expect.poll(async () => Math.abs((await whereAmI(page)) - from)).toBeGreaterThan(100);
});

test("a Node program plays, and ends by itself", async () => {
  await tsc("--module", "nodenext", "shout.ts");
  const server = await serve(inject("hello"));
  const program = `import { shout } from "./shout.js"; await shout("${server.url}", "hi").catch((e) => console.log(e.code))`;
  expect(await node(program)).toMatchObject({ stdout: "heard: hi\n", stderr: "" });

  await server.stop();
  expect(await node(program)).toMatchObject({ stdout: "lost\n", stderr: "" });
});

test("both entries load, and their types catch mistakes", async () => {
  expect((await node('console.log(typeof (await import("orrery/tiles")).loadMap)')).stdout).toBe("function\n");
  writeFileSync(
    join(project, "wrong.ts"),
    `import { connect } from "orrery";
    import { loadMap } from "orrery/tiles";
    import { game } from "./game.gen.js";
    (await connect(game)).command("shout", { text: 7 });
    loadMap(7);`,
  );
  const checked = tsc("--noEmit", "--skipLibCheck", "--module", "preserve", "main.ts", "wrong.ts");
  const { stdout } = await checked.catch((failure: { stdout: string }) => failure);
  expect(stdout.match(/^\S+\(\d+/gm)).toEqual(["wrong.ts(4", "wrong.ts(5"]);
});
