import { expect, inject, onTestFinished, test } from "vitest";
import { launch, open } from "./browser.js";
import { serve } from "./server.js";

test("a right click lets go of held keys only if the page does not prevent the menu", async () => {
  const browser = await launch();
  onTestFinished(() => browser.close());
  const page = await open(browser);
  await page.goto((await serve(inject("arena"))).url);
  await page.getByRole("button", { name: "tap" }).waitFor();
  const direction = () => page.locator("body").getAttribute("data-direction");
  const rightClick = async () => {
    await page.mouse.click(500, 500, { button: "right" });
    await page.evaluate(() => new Promise((resolve) => setTimeout(resolve)));
  };

  await page.evaluate(() => addEventListener("contextmenu", (event) => event.preventDefault(), { once: true }));
  await page.keyboard.down("ArrowRight");
  await rightClick();
  expect(await direction()).toBe("1 0");
  await rightClick();
  await expect.poll(direction).toBe("0 0");
});
