import {
  type Box,
  blockSide,
  type Drawing,
  type DrawnLayer,
  decodeBlock,
  type SpriteFrame,
} from "./drawing.js";
import { crop, type TileImage, tinted } from "./images.js";

/** A 2D drawing context of a canvas. */
export type Pen = CanvasRenderingContext2D | OffscreenCanvasRenderingContext2D;

/**
 * Draws one layer of a map. Blocks are decoded, and images tinted, when they first come into view.
 */
export class LayerPainter {
  readonly #map: Drawing;
  readonly #layer: DrawnLayer;
  readonly #images: TileImage[];
  readonly #tinted: TileImage[] = [];
  readonly #cropped = new Map<SpriteFrame, TileImage>();
  /** The blocks by row and then by column. A block is a string until it has been decoded. */
  readonly #rows = new Map<number, Map<number, string | Uint32Array>>();

  constructor(map: Drawing, layer: DrawnLayer, images: TileImage[]) {
    this.#map = map;
    this.#layer = layer;
    this.#images = images;
    for (const [x, y, code] of layer.blocks ?? []) {
      const row = this.#rows.get(y) ?? new Map();
      row.set(x, code);
      this.#rows.set(y, row);
    }
  }

  paint(pen: Pen, [left, top, right, bottom]: Box, time: number): void {
    const { offset, parallax, opacity, mode } = this.#layer;
    const origin = this.#map.parallaxOrigin;
    const x = offset[0] + (1 - parallax[0]) * ((left + right) / 2 - origin[0]);
    const y = offset[1] + (1 - parallax[1]) * ((top + bottom) / 2 - origin[1]);
    const view: Box = [left - x, top - y, right - x, bottom - y];
    pen.save();
    pen.translate(x, y);
    pen.globalAlpha *= opacity;
    // Apart from "add", Tiled's blend modes have the canvas's names. A canvas ignores unknown ones.
    if (mode)
      pen.globalCompositeOperation =
        mode === "add" ? "lighter" : (mode as GlobalCompositeOperation);
    this.#paintImageLayer(pen, view);
    this.#paintObjects(pen, view, time);
    this.#paintCells(pen, view, time);
    pen.restore();
  }

  #paintImageLayer(pen: Pen, [left, top, right, bottom]: Box): void {
    const picture = this.#layer.picture && this.#image(this.#layer.picture.image);
    if (!picture) return;
    const [repeatX, repeatY] = this.#layer.picture?.repeat ?? [];
    if (!repeatX && !repeatY) {
      pen.drawImage(picture, 0, 0);
      return;
    }
    const [x, width] = repeatX ? [left, right - left] : [0, picture.width];
    const [y, height] = repeatY ? [top, bottom - top] : [0, picture.height];
    pen.fillStyle = pen.createPattern(picture, "repeat") ?? "transparent";
    pen.fillRect(x, y, width, height);
  }

  #paintObjects(pen: Pen, view: Box, time: number): void {
    for (const { sprite, matrix, bounds, opacity } of this.#layer.objects ?? []) {
      const outOfView =
        bounds[2] < view[0] || bounds[0] > view[2] || bounds[3] < view[1] || bounds[1] > view[3];
      if (outOfView) continue;
      const frame = this.#frameAt(sprite, time);
      if (!frame) continue;
      pen.save();
      pen.globalAlpha *= opacity;
      pen.transform(...matrix);
      pen.transform(...frame.matrix);
      this.#drawSprite(pen, frame, frame.from[2], frame.from[3]);
      pen.restore();
    }
  }

  #paintCells(pen: Pen, view: Box, time: number): void {
    const [width, height] = this.#map.cell;
    const { reach } = this.#layer;
    // These are the columns and rows of the cells whose sprites can reach into the view.
    const left = Math.ceil((view[0] - reach[2]) / width);
    const right = Math.floor((view[2] - reach[0]) / width);
    const top = Math.ceil((view[1] - reach[3]) / height) - 1;
    const bottom = Math.floor((view[3] - reach[1]) / height) - 1;
    const backward = this.#map.renderOrder.startsWith("left");
    const upward = this.#map.renderOrder.endsWith("up");
    const { a, b, c, d, e, f } = pen.getTransform();
    const screen = [a, b, c, d, e, f] as const;

    // Only blocks that exist are visited, so a view far larger than the map costs no more than the map.
    for (const [row, blocks] of blocksInRange(this.#rows, top, bottom, upward)) {
      const inView = blocksInRange(blocks, left, right, backward).map(([column, block]) => {
        const cells = typeof block === "string" ? decodeBlock(block) : block;
        blocks.set(column, cells);
        return { column, cells };
      });
      for (let j = 0; j < blockSide; j++) {
        const v = upward ? blockSide - 1 - j : j;
        const y = row * blockSide + v;
        if (y < top || y > bottom) continue;
        for (const { column, cells } of inView) {
          for (let i = 0; i < blockSide; i++) {
            const u = backward ? blockSide - 1 - i : i;
            const x = column * blockSide + u;
            if (x < left || x > right) continue;
            const frame = this.#frameAt(cells[v * blockSide + u] ?? 0, time);
            if (frame) this.#paintCell(pen, screen, frame, x * width, (y + 1) * height);
          }
        }
      }
    }
  }

  /**
   * Draws one cell. Unless the camera is rotated, the tile's corners are rounded to whole pixels of
   * the canvas, so that no seam shows at any zoom.
   */
  #paintCell(
    pen: Pen,
    [a, b, c, d, e, f]: Readonly<SpriteFrame["matrix"]>,
    frame: SpriteFrame,
    x: number,
    y: number,
  ): void {
    const { from, matrix: m } = frame;
    const snap = b === 0 && c === 0 ? roundToPixel : Number;
    // These are the tile's top-left, top-right and bottom-left corners in the map's pixels.
    const [x0, y0] = [x + m[4], y + m[5]];
    const [x1, y1] = [x0 + m[0] * from[2], y0 + m[1] * from[2]];
    const [x2, y2] = [x0 + m[2] * from[3], y0 + m[3] * from[3]];
    const [left, top] = [snap(a * x0 + c * y0 + e), snap(b * x0 + d * y0 + f)];
    const [acrossX, acrossY] = [snap(a * x1 + c * y1 + e) - left, snap(b * x1 + d * y1 + f) - top];
    const [downX, downY] = [snap(a * x2 + c * y2 + e) - left, snap(b * x2 + d * y2 + f) - top];
    pen.setTransform(acrossX, acrossY, downX, downY, left, top);
    this.#drawSprite(pen, frame, 1, 1);
  }

  /**
   * Draws a sprite at the origin. Smoothing would blend in the neighbouring tiles of the sheet, so
   * when it is on, the tile is first copied to an image of its own.
   */
  #drawSprite(pen: Pen, frame: SpriteFrame, width: number, height: number): void {
    const { from } = frame;
    const picture = this.#image(frame.image);
    if (!picture) return;
    if (pen.imageSmoothingEnabled) {
      if (!this.#cropped.has(frame)) this.#cropped.set(frame, crop(picture, from));
      pen.drawImage(this.#cropped.get(frame) ?? picture, 0, 0, width, height);
    } else {
      pen.drawImage(picture, from[0], from[1], from[2], from[3], 0, 0, width, height);
    }
  }

  #image(image: number): TileImage | undefined {
    const original = this.#images[image];
    if (original) this.#tinted[image] ??= tinted(original, this.#layer.tint);
    return this.#tinted[image];
  }

  /**
   * Returns the frame that a sprite's animation shows at a time, or undefined for an empty cell.
   */
  #frameAt(sprite: number, time: number): SpriteFrame | undefined {
    const frames = sprite > 0 ? this.#map.sprites?.[sprite - 1] : undefined;
    if (!frames || frames.length === 1) return frames?.[0];
    let remaining = time % frames.reduce((sum, { ms = 0 }) => sum + ms, 0);
    for (const frame of frames) {
      remaining -= frame.ms ?? 0;
      if (remaining < 0) return frame;
    }
    return frames[0];
  }
}

/**
 * The small offset makes two tiles round a shared edge the same way when it lies at half a pixel.
 */
const roundToPixel = (x: number) => Math.round(x + 1e-6);

/**
 * Returns the rows or columns of blocks that hold the cells from `first` to `last`. It relies on
 * the server listing blocks in order.
 */
function blocksInRange<T>(
  blocks: Map<number, T>,
  first: number,
  last: number,
  reversed: boolean,
): [number, T][] {
  const found: [number, T][] = [];
  for (const entry of blocks) {
    if (entry[0] * blockSide > last) break;
    if ((entry[0] + 1) * blockSide > first) found.push(entry);
  }
  return reversed ? found.reverse() : found;
}
