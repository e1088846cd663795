import type { Delve } from "../delve";
import type { Camera } from "../scene/camera";
import { attempt, find, make } from "./dom";

const logLength = 6;
const bubbleTime = 5000;

/** Runs the chat box and its log. Returns what moves the bubbles along with their speakers, for each frame. */
export function showChat(client: Delve): (camera: Camera) => void {
  const [box, log] = [find<HTMLInputElement>("#chat input"), find("#log")];
  find("#chat form").addEventListener("submit", (event) => {
    event.preventDefault();
    if (box.value.trim()) attempt(client.command("say", { text: box.value }));
    box.value = "";
    box.blur();
  });

  const bubbles = new Map<number, HTMLElement>();
  const pop = (speaker: number) => {
    bubbles.get(speaker)?.remove();
    bubbles.delete(speaker);
  };
  client.onRemove("name", ({ id }) => pop(id));
  client.onMessage("speech", ({ name, text }, speaker) => {
    log.append(make("p", make("b", name), " ", text));
    if (log.children.length > logLength) log.firstElementChild?.remove();
    pop(speaker);
    const bubble = find("#bubbles").appendChild(make("p", text));
    bubbles.set(speaker, bubble);
    setTimeout(() => bubbles.get(speaker) === bubble && pop(speaker), bubbleTime);
  });

  return (camera) => {
    for (const [speaker, bubble] of bubbles) {
      const at = client.entity(speaker)?.position;
      bubble.hidden = !at;
      if (!at) continue;
      const { x, y } = camera.toPage({ x: at.x, y: at.y - 24 });
      bubble.style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px)`;
    }
  };
}
