import { execFileSync } from "node:child_process";
import { createHash, X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, inject, onTestFinished, test } from "vitest";
import { launch, open } from "./browser.js";
import { relay } from "./relay.js";
import { serve } from "./server.js";

let browser: Browser;
beforeAll(async () => {
  browser = await launch();
});
afterAll(() => browser?.close());

const press = (page: Page, name: string) => page.getByRole("button", { name }).click();
const text = (page: Page, selector: string) => expect.poll(() => page.locator(selector).textContent());
const hellos = (page: Page) => page.evaluate(() => greeted);
const over = (page: Page) => expect.poll(() => page.locator("body").getAttribute("data-transport"));
const states = async (page: Page) =>
  (await page.locator("li").allTextContents()).filter((line) => /connect|return/.test(line));

async function visit(url: string, by = browser): Promise<Page> {
  const page = await open(by);
  await page.goto(url);
  await text(page, "#status").toBe("hub");
  return page;
}

/** Takes two players to a match, in which the first taps. */
async function duel(ada: Page, bob: Page): Promise<void> {
  for (const page of [ada, bob]) await press(page, "red");
  for (const page of [ada, bob]) await text(page, "#status").toBe("match");
  await press(ada, "tap");
  for (const page of [ada, bob]) await text(page, "#taps").toBe("0 1");
}

test("with no set-up, pages at 127.0.0.1 and at localhost play over WebTransport, and a leave is heard", async () => {
  const { url } = await serve(inject("arena"));
  const [ada, bob] = [await visit(url), await visit(url.replace("127.0.0.1", "localhost"))];
  for (const page of [ada, bob]) await over(page).toBe("webtransport");
  await duel(ada, bob);
  expect([await hellos(ada), await states(ada)]).toEqual([["websocket"], []]);
  await press(ada, "quit");
  await expect.poll(() => bob.locator("#taps").textContent(), { timeout: 20_000 }).toBe("0"); // sooner than the grace
});

test("each transport can be forced, and the two play together over a simulated bad link", async () => {
  const { url } = await serve(inject("arena"), {}, ["--link", "150ms,20ms,5%"]);
  const [ada, bob] = [await visit(`${url}?transport=webtransport`), await visit(`${url}?transport=websocket`)];
  await duel(ada, bob);
  expect([await hellos(ada), await hellos(bob)]).toEqual([["webtransport"], ["websocket"]]);
});

test("a real certificate serves WebTransport, with no hash", async () => {
  const [cert, key] = [`${inject("arena")}.cert.pem`, `${inject("arena")}.key.pem`];
  const request = "req -x509 -newkey rsa:2048 -nodes -days 90 -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-out", cert, "-keyout", key], { stdio: "ignore" });
  const { url } = await serve(inject("arena"), {}, ["--tls-cert", cert, "--tls-key", key]);
  const spki = new X509Certificate(readFileSync(cert)).publicKey.export({ type: "spki", format: "der" });
  const trusting = await launch([
    `--ignore-certificate-errors-spki-list=${createHash("sha256").update(spki).digest("base64")}`,
    "--webtransport-developer-mode", // or only a public authority would do
  ]);
  onTestFinished(() => trusting.close());
  const page = await visit(`${url}?transport=webtransport`, trusting);
  expect(await page.evaluate(async () => (await fetch("orrery/webtransport")).json())).toEqual({});
  expect(await hellos(page)).toEqual(["webtransport"]);
  await over(await visit(url, trusting)).toBe("webtransport");
});

test("a page on another origin is refused WebTransport unless it is allowed", async () => {
  const elsewhere = createServer((socket) =>
    socket
      .on("error", () => {})
      .end("HTTP/1.0 200 OK\r\n\r\nelsewhere")
      .resume(),
  );
  await new Promise<void>((resolve) => elsewhere.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void elsewhere.close());
  const origin = `http://127.0.0.1:${(elsewhere.address() as { port: number }).port}`;
  const page = await open(browser);
  await page.goto(origin);
  const knock = async (flags: string[]) => {
    const { url } = await serve(inject("arena"), {}, flags);
    const { hashes } = (await (await fetch(`${url}/orrery/webtransport`)).json()) as { hashes: string[] };
    const dial = ([url, hash]: string[]) => {
      const value = Uint8Array.from(atob(hash), (char) => char.charCodeAt(0));
      const web = new WebTransport(url, { serverCertificateHashes: [{ algorithm: "sha-256", value }] });
      web.closed.catch(() => {});
      return web.ready.then(() => true).catch(() => false);
    };
    return page.evaluate(dial, [`${url.replace("http", "https")}/orrery/connect`, hashes[0]]);
  };
  expect([await knock([]), await knock(["--origin", origin])]).toEqual([false, true]);
});

test("where UDP is blocked from the start, or is off, pages play over WebSocket", async () => {
  const wire = await relay((await serve(inject("arena"))).url, { udp: true });
  wire.blockUdp();
  const ada = await visit(wire.url);
  await duel(ada, await visit(wire.url));
  const bob = await visit((await serve(inject("arena"), {}, ["--udp", "off"])).url);
  expect([await hellos(ada), await states(ada), await hellos(bob)]).toEqual([["websocket"], [], ["websocket"]]);
});

test("when UDP works for the handshake and is then blocked, the player carries on over WebSocket and sees no event", async () => {
  const { url } = await serve(inject("arena"));
  const wire = await relay(url, { udp: true });
  const [ada, bob] = [await visit(wire.url), await visit(url)];
  await over(ada).toBe("webtransport");
  await duel(ada, bob);
  wire.blockUdp();
  await press(ada, "tap");
  for (const page of [ada, bob]) await text(page, "#taps").toBe("0 2");
  await over(ada).toBe("websocket");
  expect([await hellos(ada), await states(ada)]).toEqual([["websocket"], []]);
});
