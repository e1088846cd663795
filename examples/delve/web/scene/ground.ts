import type { World } from "orrery";
import { loadMap, type Rect, type TileMap } from "orrery/tiles";
import type { Pen } from "../delve";

const tile = 16;

/** What lies under and over everything that the server sends. */
export interface Ground {
  /** By kind of world. The wilds have none. */
  maps: Record<string, TileMap>;
  tileset: HTMLImageElement;
}

export async function loadGround(): Promise<Ground> {
  const tileset = Object.assign(new Image(), { src: "maps/tiles.png" });
  const [hub, run] = await Promise.all([loadMap("maps/hub.tmx"), loadMap("maps/dungeon.tmx"), tileset.decode()]);
  return { maps: { hub, run }, tileset };
}

export function drawFloor(pen: Pen, { maps, tileset }: Ground, world: World, view: Rect): void {
  const map = maps[world.kind];
  if (map) map.draw(pen, view, { except: ["above"] });
  else drawTurf(pen, tileset, world.key === "frostmere", view);
}

/** Treetops and the like, which people walk behind. */
export function drawCanopy(pen: Pen, { maps }: Ground, world: World, view: Rect): void {
  maps[world.kind]?.draw(pen, view, { only: ["above"] });
}

// The wilds' ground is only for show, so it comes from a hash of each tile's place and not from the server.
function drawTurf(pen: Pen, tileset: HTMLImageElement, snowy: boolean, view: Rect): void {
  for (let y = Math.floor(view.y / tile); y * tile < view.y + view.height; y++) {
    for (let x = Math.floor(view.x / tile); x * tile < view.x + view.width; x++) {
      const mixed = Math.imul(x, 0x27d4eb2d) ^ Math.imul(y, 0x165667b1);
      const hash = Math.imul(mixed ^ (mixed >>> 15), 0x2c1b3c6d) >>> 16;
      const stamp = (column: number, row: number) =>
        pen.drawImage(tileset, column * tile, row * tile, tile, tile, x * tile, y * tile, tile, tile);
      stamp((snowy ? 12 : 0) + (hash % 4), 0);
      if (!snowy && hash % 53 < 3) stamp(8 + (hash % 53), 3);
    }
  }
}
