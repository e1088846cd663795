import type { Delve, Point } from "../delve";
import { find } from "../ui/dom";
import type { Attack, Combat } from "./combat";
import type { Actions } from "./interact";

/** How far the thumb goes for full speed, in CSS pixels. */
const throwLength = 40;

/** Listens to fingers: a stick that appears wherever one lands, and the round buttons. */
export function listenToTouch(client: Delve, combat: Combat, actions: Actions): void {
  const [canvas, stick, knob] = [find("#scene"), find("#stick"), find("#stick i")];
  let thumb: (Point & { id: number }) | undefined;
  const steer = (x: number, y: number) => {
    const length = Math.max(throwLength, Math.hypot(x, y));
    client.input("steer", { x: x / length, y: y / length });
    knob.style.translate = `${(x / length) * throwLength}px ${(y / length) * throwLength}px`;
  };

  canvas.addEventListener("pointerdown", (event) => {
    if (event.pointerType === "mouse") return;
    event.preventDefault(); // or a tap would also be a click of the mouse
    if (thumb) return;
    thumb = { id: event.pointerId, x: event.clientX, y: event.clientY };
    Object.assign(stick.style, { display: "block", left: `${thumb.x}px`, top: `${thumb.y}px` });
  });
  canvas.addEventListener("pointermove", ({ pointerId, clientX, clientY }) => {
    if (pointerId === thumb?.id) steer(clientX - thumb.x, clientY - thumb.y);
  });
  canvas.addEventListener("lostpointercapture", ({ pointerId }) => {
    if (pointerId !== thumb?.id) return;
    thumb = undefined;
    stick.style.display = "none";
    steer(0, 0);
  });

  for (const button of document.querySelectorAll<HTMLElement>("#buttons button")) {
    const action = button.dataset.action as Attack | keyof Actions;
    if (action === "strike" || action === "shoot") {
      button.addEventListener("pointerdown", () => combat.hold(action));
      button.addEventListener("pointerleave", () => combat.release(action));
    } else {
      // A second finger makes no click, and the pack would open under a finger that was still down.
      button.addEventListener(action === "pack" ? "click" : "pointerdown", () => actions[action]());
    }
  }
}
