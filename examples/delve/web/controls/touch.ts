import { onStick } from "orrery";
import type { Delve } from "../delve";
import { find } from "../ui/dom";
import type { Attack, Combat } from "./combat";
import type { Actions } from "./interact";

/** Listens to fingers: a stick that appears wherever one lands, and the round buttons. */
export function listenToTouch(client: Delve, combat: Combat, actions: Actions): void {
  onStick(find("#scene"), (direction) => client.input("steer", direction));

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
