import type { TileMap } from "orrery/tiles";
import { blank } from "../art/sprite";
import type { Pen, Point, With } from "../delve";
import { find } from "../ui/dom";

const [width, height] = [336, 236];
const pen = Object.assign(find<HTMLCanvasElement>("#minimap"), { width, height }).getContext("2d") as Pen;

const marks: Record<string, [colour: string, radius: number]> = {
  chest: ["#f7d55e", 4],
  lever: ["#ff9a3c", 6],
  stairs: ["#7ddb6a", 6],
  gate: ["#8ff0f0", 6],
  oak: ["#3f8448", 4],
  pine: ["#3f8448", 4],
};

function markOf({ fixture, hero, monster, resident }: With<"position">): [string, number] | undefined {
  if (hero) return ["#6ab8ff", 5];
  if (monster) return ["#f05a5a", 3];
  if (resident) return resident.role === "villager" ? undefined : ["#f4cf6a", 5];
  return fixture && !fixture.open ? marks[fixture.kind] : undefined;
}

/** Shows the whole of a map, or in the wilds what is around. */
export function drawMinimap(map: TileMap | undefined, things: With<"position">[], centre: Point): void {
  const scale = map ? Math.min(width / map.bounds.width, height / map.bounds.height) : width / 760;
  const middle = map ? { x: map.bounds.width / 2, y: map.bounds.height / 2 } : centre;
  const dot = ({ x, y }: Point, colour: string, radius: number) => {
    pen.fillStyle = colour;
    pen.beginPath();
    pen.arc(x, y, radius / scale, 0, 2 * Math.PI);
    pen.fill();
  };
  pen.reset();
  pen.setTransform(scale, 0, 0, scale, width / 2 - middle.x * scale, height / 2 - middle.y * scale);
  if (map) pen.drawImage(thumbnail(map), 0, 0, map.bounds.width, map.bounds.height);
  for (const thing of things) {
    const mark = markOf(thing);
    if (mark) dot(thing.position, ...mark);
  }
  dot(centre, "white", 6);
}

const thumbnails = new Map<TileMap, HTMLCanvasElement>();

function thumbnail(map: TileMap): HTMLCanvasElement {
  const known = thumbnails.get(map);
  if (known) return known;
  const small = blank(map.bounds.width / 2, map.bounds.height / 2);
  small.scale(0.5, 0.5);
  map.draw(small, map.bounds);
  small.fillStyle = "#14111f50";
  small.fillRect(0, 0, map.bounds.width, map.bounds.height);
  thumbnails.set(map, small.canvas);
  return small.canvas;
}
