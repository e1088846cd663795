import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, inject, onTestFailed, onTestFinished, test } from "vitest";
import { launch, open } from "./browser.js";
import { collectCoin, look } from "./meadow.js";

const token = "a-token-for-the-tests";

interface Node {
  id: number;
  url: string;
  state: string;
  players: number;
}

async function admin<T>(url: string, call: string, body = {}): Promise<T> {
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch(`${url}/orrery/admin/api/${call}`, {
    method: "POST",
    headers,
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()) as T;
}

/** Runs the script behind `make cluster` until the test ends. Returns each node's process, or nothing if it cannot run. */
async function startCluster(): Promise<Map<string, number> | undefined> {
  const port = 20_000 + Math.floor(Math.random() * 10_000);
  const script = spawn("deploy/cluster.sh", [inject("hello"), String(port)], {
    env: { ...process.env, ORRERY_ADMIN_TOKEN: token },
  });
  const exited = once(script, "close");
  let log = "";
  for (const stream of [script.stdout, script.stderr]) stream.on("data", (text) => (log += text));
  onTestFailed(() => console.error(log));
  onTestFinished(async () => {
    script.kill("SIGTERM");
    await exited;
  });
  await expect.poll(() => script.exitCode !== null || log.match(/msg=serving/g)?.length === 3).toBe(true);
  if (log.includes("is not on the PATH") && process.env.CI !== "true") return undefined;
  return new Map([...log.matchAll(/node (\S+) is process (\d+)/g)].map(([, url, pid]) => [url, Number(pid)]));
}

test("a page plays on through a move, a SIGTERM and a node's death", { timeout: 180_000 }, async ({ skip }) => {
  const pids = await startCluster();
  if (!pids) return skip("*** SKIPPED: the cluster cannot run without PostgreSQL and NATS ***");
  const browser = await launch();
  onTestFinished(() => browser.close());
  const [page, urls] = [await open(browser), [...pids.keys()]];
  const serving = async () => (await admin<Node[]>(urls[0], "nodes")).filter(({ state }) => state === "serving");
  const host = async () => {
    await expect
      .poll(async () => (await serving()).map(({ players }) => players).sort())
      .toEqual([...urls.slice(1).map(() => 0), 1]);
    return (await serving()).find(({ players }) => players) as Node;
  };
  const stop = ({ url }: Node, signal: string) => {
    urls.splice(urls.indexOf(url), 1);
    process.kill(pids.get(url) as number, signal);
  };
  await expect.poll(async () => (await serving()).length).toBe(3);
  await page.goto(urls[0]);
  await expect.poll(async () => (await look(page)).me).toBeDefined();
  const banners = await page.evaluateHandle(() => {
    const [banner, seen] = [document.querySelector("#banner") as Element, [] as string[]];
    new MutationObserver(() => banner.textContent && seen.push(banner.textContent)).observe(banner, {
      childList: true,
    });
    return seen;
  });

  const first = await host();
  const { rows } = await admin<{ rows: { name: string }[] }>(first.url, "worlds");
  await admin(first.url, "move", { world: rows[0].name });
  await expect.poll(async () => (await host()).id).not.toBe(first.id);
  await collectCoin(page);
  stop(await host(), "SIGTERM");
  const third = await host();
  await collectCoin(page);
  expect(await banners.jsonValue()).toEqual([]);

  stop(third, "SIGKILL");
  await expect.poll(() => banners.jsonValue()).toContain("Reconnecting…");
  await expect.poll(() => page.locator("#banner").textContent()).not.toBe("Reconnecting…");
  await collectCoin(page);
});
