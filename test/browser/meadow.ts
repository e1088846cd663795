import type { Page } from "playwright-core";
import { expect } from "vitest";
import type { Disc } from "./browser.js";

/** What the page drew last. */
export async function look(page: Page) {
  const { discs, received } = await page.evaluate(() => drawn.at(-1) ?? { discs: [], received: 0 });
  const players = discs.filter(({ radius }) => radius === 14);
  return {
    received,
    me: players.find(({ edge }) => edge === "#ffffff") as Disc,
    other: players.find(({ edge }) => edge !== "#ffffff") as Disc,
    coins: discs.filter(({ radius }) => radius === 8),
  };
}

export const distance = (a: Disc, b: Disc) => Math.hypot(a.x - b.x, a.y - b.y);

/** Walks to the nearest coin until the score goes up, and lets go of the keys. */
export async function collectCoin(page: Page): Promise<void> {
  const before = Number((await look(page)).me.text);
  const hold = (key: string, down: boolean) => (down ? page.keyboard.down(key) : page.keyboard.up(key));
  const chase = async () => {
    const { me, coins } = await look(page);
    const won = Number(me.text) > before;
    const [coin] = won ? [me] : coins.sort((a, b) => distance(a, me) - distance(b, me));
    await Promise.all([
      hold("a", coin.x < me.x - 8),
      hold("d", coin.x > me.x + 8),
      hold("w", coin.y < me.y - 8),
      hold("s", coin.y > me.y + 8),
    ]);
    return won;
  };
  await expect.poll(chase, { interval: 10 }).toBe(true);
}
