import type { Page } from "playwright-core";
import type { Delve } from "../../examples/delve/web/delve.js";

declare global {
  /** Delve's page leaves its client here. */
  var client: Delve;
}

/** A place in tiles, and what to press the use key for there until it is so. */
export type Stop = [x: number, y: number, errand?: "loot" | "lever"];

/**
 * Walks a page's hero from stop to stop, fighting and drinking with the keys. It runs in the page, so a busy machine
 * does not leave the hero standing among monsters, and it steers as the touch stick does, to slow down for a stop.
 * It resolves to the kinds of item that they then carry.
 */
export function journey(page: Page, ...stops: Stop[]): Promise<string[]> {
  return page.evaluate(async (stops) => {
    const key = (type: string, code: string) => dispatchEvent(new KeyboardEvent(type, { code }));
    const self = () => client.entity(client.self);
    const done = {
      loot: () => client.view("loot", "parent").length > 0,
      lever: () => client.view("fixture").some(({ fixture }) => fixture.kind === "lever" && fixture.open),
    };
    let drank = 0;
    for (const [x, y, errand] of stops) {
      for (let at = self()?.position; at && self()?.health; at = self()?.position) {
        const [dx, dy] = [16 * x - at.x, 16 * y - at.y];
        const away = Math.hypot(dx, dy);
        if (away < 8 && (!errand || done[errand]())) break;
        client.input("steer", { x: dx / Math.max(away, 24), y: dy / Math.max(away, 24) });
        if (away < 8) key("keydown", "KeyE");

        const { x: fromX, y: fromY } = at;
        const gaps = client.view("monster", "position").map(({ position: p }) => Math.hypot(p.x - fromX, p.y - fromY));
        if (gaps.length) key("keydown", Math.min(...gaps) < 28 ? "Space" : "KeyF");
        if ((self()?.health?.hp ?? 0) < 60 && performance.now() - drank > 1000) {
          drank = performance.now();
          key("keydown", "KeyQ");
        }
        await new Promise((resolve) => setTimeout(resolve, 40));
      }
    }
    client.input("steer", { x: 0, y: 0 });
    for (const code of ["Space", "KeyF"]) key("keyup", code);
    const carried = client.view("item", "parent").filter(({ parent }) => parent.entity === client.self);
    return carried.map(({ item }) => item.kind).sort();
  }, stops);
}

export const worldOf = (page: Page) => page.evaluate(() => globalThis.client?.world.kind);

export const selfOf = (page: Page) => page.evaluate(() => globalThis.client?.entity(client.self));

/** Opens the pack, and returns the names of the things in it. */
export async function packOf(page: Page): Promise<(string | null)[]> {
  if (!(await page.locator("#pack").isVisible())) await page.keyboard.press("i");
  return page.locator("#pack .slots button").evaluateAll((slots) => slots.map((slot) => slot.ariaLabel).sort());
}
