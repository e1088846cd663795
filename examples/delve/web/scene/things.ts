import { chest, flames, hearth, lever, sconce } from "../art/fixtures";
import { coin, items } from "../art/items";
import { stand } from "../art/sprite";
import type { Pen, Point, With } from "../delve";
import { drawShadow } from "./actors";

/** Places in the tileset, as art/main.go has them: x, y, width and height in tiles. */
const stamps = {
  oak: [0, 5, 2, 3],
  pine: [2, 5, 2, 3],
  snowyPine: [4, 5, 2, 3],
  rock: [11, 2, 1, 1],
  gate: [14, 11, 2, 2],
} as const;

export function drawFixture(
  pen: Pen,
  e: With<"position" | "fixture">,
  tileset: HTMLImageElement,
  snowy: boolean,
  now: number,
): void {
  const { x, y } = e.position;
  const { kind, open } = e.fixture;
  const stamp = (name: keyof typeof stamps) => {
    const [left, top, width, height] = stamps[name];
    pen.drawImage(
      tileset,
      16 * left,
      16 * top,
      16 * width,
      16 * height,
      x - 8 * width,
      y + 7 - 16 * height,
      16 * width,
      16 * height,
    );
  };
  const flame = flames[Math.floor(now / 120 + e.id) % flames.length] ?? sconce;
  switch (kind) {
    case "chest":
    case "lever":
      drawShadow(pen, e.position, 18);
      stand(pen, { chest, lever }[kind][open ? "open" : "shut"], x, y + 5);
      break;
    case "door":
    case "portcullis":
      drawBarrier(pen, e);
      break;
    case "torch":
      stand(pen, sconce, x, y + 5);
      stand(pen, flame, x, y + 1);
      break;
    case "fire":
      stand(pen, hearth, x, y + 6);
      for (const dx of [-3, 3, 0])
        stand(pen, flames[Math.floor(now / 120 + dx + 3) % flames.length] ?? flame, x + dx, y + (dx ? 3 : 1));
      break;
    case "gate":
      drawPortal(pen, e.position, now);
      stamp("gate");
      break;
    case "oak":
    case "pine":
    case "rock":
      stamp(kind === "pine" && snowy ? "snowyPine" : kind);
  }
}

function drawPortal(pen: Pen, { x, y }: Point, now: number): void {
  for (let row = 0; row < 24; row++) {
    pen.fillStyle = `hsl(${190 + 25 * Math.sin(row / 5 + now / 500)} 85% ${62 + 14 * Math.sin(row / 2 + now / 160)}%)`;
    pen.fillRect(x - 10, y - 19 + row, 20, 1);
  }
}

// Planks or bars across the body, of which only the ends are left when it is open.
function drawBarrier(pen: Pen, { position, body, fixture }: With<"position" | "fixture">): void {
  if (!body) return;
  const [light, dark] = fixture.kind === "door" ? ["#a87044", "#5e3a28"] : ["#b4bcd4", "#565170"];
  const box = (colour: string, x: number, y: number, width: number, height: number) => {
    pen.fillStyle = colour;
    pen.fillRect(position.x + x, position.y + y, width, height);
  };
  const length = Math.max(body.width, body.height);
  for (let along = -length / 2; along < length / 2; along += 4) {
    if (fixture.open && Math.abs(along + 2) < length / 2 - 4) continue;
    if (body.width < body.height) {
      box(dark, -4, along - 10, 8, 14);
      box(light, -3, along - 10, 6, 3);
      continue;
    }
    box(dark, along, -18, fixture.kind === "door" ? 4 : 2, 22);
    box(light, along, -18, fixture.kind === "door" ? 3 : 1, 21);
    for (const y of [-14, -3]) box("#3c3a4e", along, y, 4, 2);
  }
}

export function drawLoot(pen: Pen, { id, position, item }: With<"position">, now: number): void {
  drawShadow(pen, position, 7);
  stand(pen, item ? items[item.kind] : coin, position.x, position.y + 2 + Math.sin(now / 220 + id));
}

export function drawShot(pen: Pen, { position, shot }: With<"position" | "shot">): void {
  const [glow, size, gap] = shot.friendly ? ["#5fd8ff", 4, 3.5] : ["#ff5fb8", 5, 2.5];
  const speck = (colour: string, behind: number, side: number) => {
    const [x, y] = [position.x - Math.cos(shot.angle) * behind, position.y - 2 - Math.sin(shot.angle) * behind];
    pen.fillStyle = colour;
    pen.fillRect(x - side / 2, y - side / 2 + 1, side, side - 2);
    pen.fillRect(x - side / 2 + 1, y - side / 2, side - 2, side);
  };
  for (const [i, alpha] of ["ff", "b0", "70", "40"].entries()) speck(glow + alpha, i * gap, size + 1 - i * 0.7);
  speck("white", 0, size - 1);
}
