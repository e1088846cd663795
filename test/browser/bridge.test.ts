import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, beforeAll, expect, inject, test } from "vitest";
import { launch, open } from "./browser.js";
import { serve } from "./server.js";

let browser: Browser;
beforeAll(async () => {
  browser = await launch();
});
afterAll(() => browser?.close());

const markup = (word: string) => `<img src=x onerror=throw(1)><b>${word}`;
const press = (on: Page | Locator, name: string) => on.getByRole("button", { name }).click();
const texts = (page: Page, selector: string) => expect.poll(() => page.locator(selector).allTextContents());

test("a director makes trouble, a station mends it, and both carry on after a restart", async () => {
  const server = await serve(inject("bridge"));
  const [director, station] = [await open(browser), await open(browser)];
  await Promise.all([director.goto(server.url), station.goto(server.url)]);

  await press(director, "Flight director");
  await director.getByPlaceholder("Name a new simulator").fill(markup("ship"));
  await press(director, "Launch");
  await press(station, "Flight director");
  await texts(station, "#notice").toEqual(["someone else is directing"]);
  await press(station.getByRole("region", { name: markup("ship") }), "Damage control");
  await texts(station, ".ship-name").toEqual([markup("ship")]);

  await press(director, "Pause");
  await press(director.getByRole("region", { name: "Meridian" }), "Damage: Helm");
  await press(director.getByRole("region", { name: markup("ship") }), "Casualties: Brig");
  await press(director.getByRole("region", { name: markup("ship") }), "Damage: Reactor");
  await texts(director, ".fault").toHaveLength(3);
  await texts(station, ".fault").toEqual(["Damage35%"]);

  await press(station, "New team");
  await station.getByLabel("Name").fill(markup("team"));
  await station.getByLabel("Orders").fill(markup("orders"));
  await press(station, "Send");
  await press(station, "Add Flux");
  await press(station, "Add Torque");
  await press(station, "Remove Spanner");
  await press(station, "Edit");
  await station.getByLabel("Name").fill(" ");
  await press(station, "Send");
  await texts(station, "output").toEqual(["give the team a name"]);
  await station.getByLabel("Name").fill(markup("team"));
  await station.getByLabel("Location").selectOption("Engine room, Deck 4");
  await station.getByLabel("Priority").selectOption("emergency");
  await press(station, "Send");
  const card = [markup("team"), "emergency", "Engine room, Deck 4", markup("orders"), "Flux", "Torque"];
  await texts(director, ".team :is(h3, .priority, p, .chip)").toEqual(card);

  expect(await server.stop()).toBe(0);
  await texts(station, "#notice").toEqual(["Reconnecting…"]);
  await serve(inject("bridge"), server);
  await director.reload();
  await texts(station, "#notice").toEqual([""]);
  await texts(director, ".team :is(h3, .priority, p, .chip)").toEqual(card);
  await texts(station, ".paused, .fault").toEqual(["Paused", "Damage35%"]);
  for (const page of [director, station]) expect(await page.locator("img").count()).toBe(0);

  await press(director, "Resume");
  await texts(station, ".fault").toEqual([]);
  await texts(director, ".fault").toHaveLength(2);
  await press(station, "Clear");
  await texts(director, ".team").toEqual([]);
  await texts(station, "aside > header .hint").toEqual(["6 of 6 officers free"]);
});
