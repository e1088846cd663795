import type { Camera } from "./camera";
import { colourOf, count } from "./format";
import type { Kind, MapData, Walls } from "./responses";

type Pen = CanvasRenderingContext2D;

/** An entity, at its position on the canvas. */
export interface Dot {
  id: number;
  x: number;
  y: number;
  sort: number;
  player: string | undefined;
}

/**
 * Shades each square by how many entities it has, tints those that are awake, and draws the grid.
 */
export function paintSectors(pen: Pen, camera: Camera, { square, counts, awake }: MapData): void {
  const side = square * camera.scale;
  const maxEntities = Math.max(8, ...counts.map(([, , entities]) => entities));
  const corner = (x: number, y: number) => camera.toScreen(x * square, y * square);
  pen.fillStyle = "#3fb95014";
  for (const [x, y] of awake) pen.fillRect(...corner(x, y), side, side);
  for (const [x, y, entities] of counts) {
    const [left, top] = corner(x, y);
    pen.fillStyle = `rgb(108 182 255 / ${0.02 + (0.09 * entities) / maxEntities})`;
    pen.fillRect(left, top, side, side);
    pen.fillStyle = "#8391a7";
    if (side > 90) pen.fillText(`${x}, ${y} · ${count(entities)}`, left + 5, top + 14);
  }
  if (side < 4) return;
  const [left, top, right, bottom] = camera.view().map((edge) => edge / square) as [
    number,
    number,
    number,
    number,
  ];
  pen.fillStyle = side < 16 ? "#ffffff08" : "#ffffff12";
  for (let x = Math.ceil(left); x < right; x++) {
    pen.fillRect(Math.round(corner(x, 0)[0]), 0, 1, pen.canvas.height);
  }
  for (let y = Math.ceil(top); y < bottom; y++) {
    pen.fillRect(0, Math.round(corner(0, y)[1]), pen.canvas.width, 1);
  }
}

/** The kind of wall piece that stands for a polygon's inside. Its ring is drawn in its place. */
const interiorKind = 3;

export function paintWalls(pen: Pen, camera: Camera, { pieces, rings }: Walls): void {
  pen.fillStyle = pen.strokeStyle = "#303a4c";
  pen.lineCap = pen.lineJoin = "round";
  for (const ring of rings) {
    pen.beginPath();
    for (let i = 0; i < ring.length; i += 2) {
      pen.lineTo(...camera.toScreen(ring[i] ?? 0, ring[i + 1] ?? 0));
    }
    pen.fill();
  }
  for (const [, kind, ax, ay, bx, by, halfWidth, halfHeight, radius] of pieces) {
    if (kind === interiorKind) continue;
    const [x, y] = camera.toScreen(ax, ay);
    const w = halfWidth * camera.scale;
    const h = halfHeight * camera.scale;
    pen.lineWidth = Math.max(2 * radius * camera.scale, w + h > 0 ? 0.5 : 2);
    pen.beginPath();
    if (w + h > 0) pen.rect(x - w, y - h, 2 * w, 2 * h);
    pen.moveTo(x, y);
    // A line of zero length would not be drawn, so move its end slightly.
    pen.lineTo(...camera.toScreen(bx + 1e-3 / camera.scale, by));
    pen.fill();
    pen.stroke();
  }
}

/** Draws the entities, with players on top. The more dots there are, the smaller they are. */
export function paintDots(pen: Pen, dots: Dot[], selected: number): void {
  const size = dots.length > 1500 ? 1.5 : dots.length > 200 ? 2.5 : 4;
  const players = dots.filter((dot) => dot.player !== undefined);
  const circle = ({ x, y }: Dot, radius: number) => {
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
  };
  for (const dot of dots) {
    pen.fillStyle = colourOf(dot.sort);
    circle(dot, size);
    pen.fill();
  }
  Object.assign(pen, {
    fillStyle: "#fff",
    strokeStyle: "#0b0f16",
    lineWidth: 1.5,
    textAlign: "center",
  });
  for (const dot of players) {
    circle(dot, size + 2);
    pen.fill();
    pen.stroke();
  }
  // Label the selected player and, if there are few players, all whose labels do not overlap.
  const labelled = players.filter((dot) => dot.id === selected);
  for (const dot of players.length <= 30 ? players : []) {
    const overlaps = labelled.some(
      ({ x, y }) => Math.abs(x - dot.x) < 90 && Math.abs(y - dot.y) < 14,
    );
    if (!overlaps) labelled.push(dot);
  }
  for (const { player = "", x, y } of labelled) {
    pen.fillText(player.length > 14 ? `${player.slice(0, 13)}…` : player, x, y - size - 10);
  }
  Object.assign(pen, { strokeStyle: "#f2b84b", lineWidth: 2 });
  for (const dot of dots.filter(({ id }) => id === selected)) {
    circle(dot, size + 6);
    pen.stroke();
  }
}

/** Outlines the sectors that a player sees. */
export function paintPlayerView(
  pen: Pen,
  camera: Camera,
  dot: Dot,
  { sectorSize, side }: Kind,
): void {
  const edge = (at: number) => (Math.floor(at / sectorSize) - (side - 1) / 2) * sectorSize;
  const [x, y] = camera.toWorld(dot.x, dot.y);
  const width = side * sectorSize * camera.scale;
  Object.assign(pen, { strokeStyle: "#f2b84b", lineWidth: 1 });
  pen.setLineDash([5, 4]);
  pen.strokeRect(...camera.toScreen(edge(x), edge(y)), width, width);
}
