import type { World } from "orrery";
import type { Rect } from "orrery/tiles";
import { blank } from "../art/sprite";
import type { Pen, With } from "../delve";

type Light = [colour: string, radius: number];

const ambient: Record<string, string> = { hub: "#bab0d4", run: "#7a76a8", greenwood: "#d8dcd0", frostmere: "#a9b6dc" };

const fixtures: Record<string, Light> = {
  torch: ["#ffa040", 70],
  fire: ["#ffa040", 85],
  lamp: ["#d89838", 58],
  gate: ["#40b0c0", 55],
  stairs: ["#ffe8a0", 80],
  lever: ["#806050", 30],
};

function lightOf({ fixture, shot, hero, monster }: With<"position">): Light | undefined {
  if (shot) return [shot.friendly ? "#40a0e0" : "#d04090", 26];
  if (hero) return ["#6a5c40", 90];
  if (monster?.kind === "golem") return ["#a05020", 45];
  return fixture && fixtures[fixture.kind];
}

/** One pixel of it to each of the map's, so that light is as coarse as the art, and cheap. */
const lamp = blank(1, 1);

/** Darkens the scene, but for where there is light. */
export function drawLights(pen: Pen, things: With<"position">[], world: World, view: Rect, now: number): void {
  const [left, top, width, height] = [
    Math.floor(view.x),
    Math.floor(view.y),
    Math.ceil(view.width) + 1,
    Math.ceil(view.height) + 1,
  ];
  if (lamp.canvas.width !== width || lamp.canvas.height !== height) Object.assign(lamp.canvas, { width, height });
  lamp.reset();
  lamp.fillStyle = ambient[world.kind] ?? ambient[world.key] ?? "white";
  lamp.fillRect(0, 0, width, height);
  lamp.globalCompositeOperation = "screen";
  for (const thing of things) {
    const light = lightOf(thing);
    if (!light) continue;
    const radius = light[1] * (thing.fixture ? 1 + 0.03 * Math.sin(now / 90 + thing.id) : 1);
    lamp.drawImage(
      glow(light[0]),
      thing.position.x - left - radius,
      thing.position.y - top - radius,
      2 * radius,
      2 * radius,
    );
  }
  pen.globalCompositeOperation = "multiply";
  pen.drawImage(lamp.canvas, left, top);
  // Multiplying can only darken, so flames add a halo as well.
  Object.assign(pen, { globalCompositeOperation: "lighter", globalAlpha: 0.22 });
  for (const thing of things) {
    const light = !thing.hero && lightOf(thing);
    if (!light) continue;
    const radius = Math.round(light[1] / 2);
    pen.drawImage(
      glow(light[0]),
      Math.round(thing.position.x) - radius,
      Math.round(thing.position.y) - radius,
      2 * radius,
      2 * radius,
    );
  }
  Object.assign(pen, { globalCompositeOperation: "source-over", globalAlpha: 1 });
}

const glows = new Map<string, HTMLCanvasElement>();

function glow(colour: string): HTMLCanvasElement {
  const known = glows.get(colour);
  if (known) return known;
  const pen = blank(128, 128);
  const fade = pen.createRadialGradient(64, 64, 0, 64, 64, 64);
  for (const [stop, alpha] of ["ff", "d0", "78", "28", "00"].entries()) fade.addColorStop(stop / 4, colour + alpha);
  pen.fillStyle = fade;
  pen.fillRect(0, 0, 128, 128);
  glows.set(colour, pen.canvas);
  return pen.canvas;
}
