import type { Unsubscribe } from "../signal.js";
import type { Direction } from "./keys.js";

/** How far the finger must move for a direction of length 1, in CSS pixels. */
const fullTiltPx = 40;

/**
 * Shows a thumb stick wherever a finger or a pen touches an element, and calls back with its
 * direction, whose length is from 0 to 1. The mouse and any further fingers are ignored. Touching
 * the element no longer scrolls or zooms the page.
 */
export function onStick(
  element: HTMLElement,
  callback: (direction: Direction) => void,
): Unsubscribe {
  const ring = document.createElement("div");
  const knob = document.createElement("div");
  ring.className = "orrery-stick";
  ring.style.cssText = `position: fixed; width: 96px; height: 96px; border: 2px solid #fff6; border-radius: 50%;
    translate: -50% -50%; pointer-events: none`;
  knob.style.cssText = "position: absolute; inset: 25%; border-radius: 50%; background: #fff8";
  ring.append(knob);

  // This is the pointerdown event of the finger that holds the stick.
  let touch: PointerEvent | undefined;
  const tilt = (x: number, y: number) => {
    const length = Math.max(fullTiltPx, Math.hypot(x, y));
    knob.style.translate = `${(x / length) * fullTiltPx}px ${(y / length) * fullTiltPx}px`;
    callback({ x: x / length, y: y / length });
  };
  const pointerDown = (event: PointerEvent) => {
    if (event.pointerType === "mouse") return;
    // A tap would otherwise also fire mouse events.
    event.preventDefault();
    if (touch) return;
    touch = event;
    Object.assign(ring.style, { left: `${event.clientX}px`, top: `${event.clientY}px` });
    document.body.append(ring);
  };
  const pointerMove = ({ pointerId, clientX, clientY }: PointerEvent) => {
    if (pointerId === touch?.pointerId) tilt(clientX - touch.clientX, clientY - touch.clientY);
  };
  const release = () => {
    if (!touch) return;
    touch = undefined;
    ring.remove();
    tilt(0, 0);
  };
  const pointerUp = ({ pointerId }: PointerEvent) => {
    if (pointerId === touch?.pointerId) release();
  };

  const stop = new AbortController();
  const { signal } = stop;
  const { touchAction } = element.style;
  element.style.touchAction = "none";
  element.addEventListener("pointerdown", pointerDown, { signal });
  window.addEventListener("pointermove", pointerMove, { signal });
  window.addEventListener("pointerup", pointerUp, { signal });
  window.addEventListener("pointercancel", pointerUp, { signal });
  window.addEventListener("blur", release, { signal });
  return () => {
    stop.abort();
    release();
    element.style.touchAction = touchAction;
  };
}
