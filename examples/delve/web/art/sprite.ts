import type { Pen } from "../delve";

export type Sprite = HTMLCanvasElement;

/** What each letter of a drawing stands for. A capital is the darker shade. */
const palette: Record<string, string> = {
  ...{ k: "#1a1423", w: "#f4efe2", W: "#bdb5a6", s: "#f3c49b", S: "#d39a78", i: "#cfd6e6", I: "#8490ad" },
  ...{ b: "#9a643c", B: "#5e3a28", y: "#f7d55e", Y: "#c9902e", r: "#e8505b", R: "#9e2c44", o: "#ff9a3c" },
  ...{ g: "#7ddb6a", G: "#3f9a52", c: "#8ff0f0", C: "#3aa6c4", v: "#a77be0", V: "#5f4399", n: "#8d88a3", N: "#565170" },
};

export function blank(width: number, height: number): Pen {
  return Object.assign(document.createElement("canvas"), { width, height }).getContext("2d") as Pen;
}

/** Makes an outlined sprite from rows of letters. A dot is clear. */
export function sprite(drawing: string, colours: Record<string, string> = {}): Sprite {
  const rows = drawing.trim().split(/\s+/);
  const pen = blank(Math.max(...rows.map((row) => row.length)) + 2, rows.length + 2);
  const pixels = rows.flatMap((row, y) => [...row].map((letter, x) => ({ letter, x: x + 1, y: y + 1 })));
  const drawn = pixels.filter(({ letter }) => letter !== ".");
  pen.fillStyle = "#1a1423";
  for (const { x, y } of drawn) {
    pen.fillRect(x - 1, y, 3, 1);
    pen.fillRect(x, y - 1, 1, 3);
  }
  for (const { letter, x, y } of drawn) {
    pen.fillStyle = colours[letter] ?? palette[letter] ?? "magenta";
    pen.fillRect(x, y, 1, 1);
  }
  return pen.canvas;
}

/** Draws a sprite that stands on a point. */
export function stand(pen: Pen, picture: Sprite, x: number, y: number): void {
  pen.drawImage(picture, x - picture.width / 2, y - picture.height);
}

const flashes = new Map<Sprite, Sprite>();

/** The sprite in white, as it is when hit. */
export function flash(picture: Sprite): Sprite {
  const known = flashes.get(picture);
  if (known) return known;
  const pen = blank(picture.width, picture.height);
  pen.drawImage(picture, 0, 0);
  Object.assign(pen, { globalCompositeOperation: "source-atop", fillStyle: "#fff9" });
  pen.fillRect(0, 0, picture.width, picture.height);
  flashes.set(picture, pen.canvas);
  return pen.canvas;
}
