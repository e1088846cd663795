import type { Direction } from "./keys.js";
import type { Unsubscribe } from "./signal.js";

/** How far the finger goes for full speed, in CSS pixels. */
const throwLength = 40;

/**
 * Makes a thumb stick appear wherever a finger or a pen lands on an element, and calls back with its direction, whose
 * length is from 0 to 1. The mouse and further fingers do not count. The element no longer scrolls or zooms the page.
 */
export function onStick(element: HTMLElement, callback: (direction: Direction) => void): Unsubscribe {
  const [ring, knob] = [document.createElement("div"), document.createElement("div")];
  ring.className = "orrery-stick";
  ring.style.cssText = `position: fixed; width: 96px; height: 96px; border: 2px solid #fff6; border-radius: 50%;
    translate: -50% -50%; pointer-events: none`;
  knob.style.cssText = "position: absolute; inset: 25%; border-radius: 50%; background: #fff8";
  ring.append(knob);

  let finger: PointerEvent | undefined; // as it landed
  const tilt = (x: number, y: number) => {
    const length = Math.max(throwLength, Math.hypot(x, y));
    knob.style.translate = `${(x / length) * throwLength}px ${(y / length) * throwLength}px`;
    callback({ x: x / length, y: y / length });
  };
  const land = (event: PointerEvent) => {
    if (event.pointerType === "mouse") return;
    event.preventDefault(); // or a tap would also press the mouse's button
    if (finger) return;
    finger = event;
    Object.assign(ring.style, { left: `${event.clientX}px`, top: `${event.clientY}px` });
    document.body.append(ring);
  };
  const drag = ({ pointerId, clientX, clientY }: PointerEvent) => {
    if (pointerId === finger?.pointerId) tilt(clientX - finger.clientX, clientY - finger.clientY);
  };
  const release = () => {
    if (!finger) return;
    finger = undefined;
    ring.remove();
    tilt(0, 0);
  };
  const lift = ({ pointerId }: PointerEvent) => pointerId === finger?.pointerId && release();

  const stop = new AbortController();
  const { signal } = stop;
  const { touchAction } = element.style;
  element.style.touchAction = "none";
  element.addEventListener("pointerdown", land, { signal });
  window.addEventListener("pointermove", drag, { signal });
  window.addEventListener("pointerup", lift, { signal });
  window.addEventListener("pointercancel", lift, { signal });
  window.addEventListener("blur", release, { signal });
  return () => {
    stop.abort();
    release();
    element.style.touchAction = touchAction;
  };
}
