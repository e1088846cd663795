import { expect, test, vi } from "vitest";
import type { Direction } from "../src/input/keys.js";
import { onStick } from "../src/input/stick.js";
import "./page.js";

// Delve's browser test drives the stick with Chromium's own touches.
function stick() {
  const element = () => Object.assign(new EventTarget(), { style: {}, append: vi.fn(), remove: vi.fn() });
  Object.assign(document, { createElement: element, body: element() });
  const canvas = element() as unknown as HTMLElement;
  const heard: Direction[] = [];
  const stop = onStick(canvas, (direction) => heard.push(direction));
  const point = (type: string, pointerId: number, clientX = 0, clientY = 0, pointerType = "touch") => {
    const event = Object.assign(new Event(`pointer${type}`), { pointerId, clientX, clientY, pointerType });
    (type === "down" ? canvas : window).dispatchEvent(event);
  };
  return { heard, point, stop };
}

test("the stick is analog up to its rim, from wherever the finger landed", () => {
  const { heard, point } = stick();
  point("down", 1, 100, 100);
  point("move", 1, 120, 100);
  point("move", 1, 400, -300);
  point("up", 1);
  point("move", 1, 120, 100);
  expect(heard).toEqual([
    { x: 0.5, y: 0 },
    { x: 0.6, y: -0.8 },
    { x: 0, y: 0 },
  ]);
});

test("the mouse and a second finger leave the stick alone", () => {
  const { heard, point } = stick();
  point("down", 9, 0, 0, "mouse");
  point("move", 9, 40, 0, "mouse");
  point("down", 1);
  point("down", 2, 50, 50);
  point("move", 2, 90, 50);
  point("up", 2);
  point("move", 1, 0, 40);
  expect(heard).toEqual([{ x: 0, y: 1 }]);
});

test.each(["cancel", "blur", "stop"])("the stick comes to rest at a %s", (end) => {
  const { heard, point, stop } = stick();
  point("down", 1);
  point("move", 1, 40, 0);
  if (end === "cancel") point("cancel", 1);
  if (end === "blur") window.dispatchEvent(new Event("blur"));
  if (end === "stop") stop();
  point("move", 1, 40, 0);
  expect(heard.slice(1)).toEqual([{ x: 0, y: 0 }]);
});
