import { expect, inject, test } from "vitest";
import { launch } from "../../test/browser/browser.js";
import { serve } from "../../test/browser/server.js";

// RANGE_URL names a server that is already running, on a link that is bad for real.
const { RANGE_LINK = "150ms,20ms,5%", RANGE_SECONDS = "120", RANGE_URL, RANGE_TRANSPORT } = process.env;
const transports = RANGE_TRANSPORT ? [RANGE_TRANSPORT] : ["webtransport", "websocket", "auto"];

test.each(transports)("how play feels over %s", { timeout: 3_600_000 }, async (transport) => {
  const url = RANGE_URL ?? (await serve(inject("netcode"), {}, ["--link", RANGE_LINK])).url;
  const browser = await launch();
  try {
    const page = await browser.newPage();
    await page.goto(`${url}/${transport === "auto" ? "" : `?transport=${transport}`}`);
    await page.waitForFunction("globalThis.trial");
    const figures = await page.evaluate(`trial(${Number(RANGE_SECONDS)})`);
    console.table(figures);
    expect(figures).toMatchObject({ transport: transport === "auto" ? "webtransport" : transport });
  } finally {
    await browser.close();
  }
});
