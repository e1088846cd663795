import { onDirection, showOverlay } from "orrery";
import type { Delve, Point } from "../delve";
import type { Camera } from "../scene/camera";
import { find } from "../ui/dom";
import type { Attack, Combat } from "./combat";
import type { Actions } from "./interact";

const attackKeys: Record<string, Attack> = { Space: "strike", KeyF: "shoot" };
const actionKeys: Record<string, keyof Actions> = { KeyE: "use", KeyQ: "drink", KeyI: "pack", KeyL: "look" };

/** Listens to the keyboard and the mouse. Keys aim by themselves, and the mouse's buttons aim at the pointer. */
export function listenToDesk(client: Delve, combat: Combat, actions: Actions, camera: Camera): void {
  onDirection((direction) => client.input("steer", direction));

  let hideOverlay: (() => void) | undefined;
  const toggleOverlay = () => {
    hideOverlay?.();
    hideOverlay = hideOverlay ? undefined : showOverlay(client);
  };

  addEventListener("keydown", (event) => {
    const typing = event.target instanceof Element && event.target.matches("input, textarea");
    if (event.code === "Escape") closePanels();
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    const [attack, action] = [attackKeys[event.code], actionKeys[event.code]];
    const chat = event.key === "Enter" && !(event.target instanceof HTMLButtonElement);
    if (attack || action || chat) event.preventDefault();
    if (event.repeat) return;
    if (attack) combat.hold(attack);
    if (action) actions[action]();
    if (event.code === "KeyN") toggleOverlay();
    if (chat) find("#chat input").focus();
  });
  addEventListener("keyup", ({ code }) => combat.release(attackKeys[code]));

  let pointer: Point = { x: 0, y: 0 };
  const attackOf = ({ button }: MouseEvent): Attack => (button === 0 ? "shoot" : "strike");
  const canvas = find("#scene");
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener("mousedown", (event) => {
    pointer = { x: event.clientX, y: event.clientY };
    if (client.world.kind === "hub") actions.look(camera.toWorld(pointer));
    else combat.hold(attackOf(event), () => camera.toWorld(pointer));
  });
  addEventListener("mousemove", (event) => {
    pointer = { x: event.clientX, y: event.clientY };
  });
  addEventListener("mouseup", (event) => combat.release(attackOf(event)));
}

function closePanels(): void {
  for (const panel of document.querySelectorAll("dialog")) panel.close();
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
}
