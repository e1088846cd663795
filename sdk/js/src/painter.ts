import { type Box, blockSide, type Drawing, type DrawnLayer, decodeBlock, type Frame } from "./drawing.js";
import { cut, type Picture, tinted } from "./pictures.js";

export type Pen = CanvasRenderingContext2D | OffscreenCanvasRenderingContext2D;

/** Draws one layer of a map. It decodes a block, or tints an image, when that first comes into view. */
export class Painter {
  readonly #map: Drawing;
  readonly #layer: DrawnLayer;
  readonly #plain: Picture[];
  readonly #tinted: Picture[] = [];
  readonly #cuts = new Map<Frame, Picture>();
  readonly #rows = new Map<number, Map<number, string | Uint32Array>>();

  constructor(map: Drawing, layer: DrawnLayer, pictures: Picture[]) {
    this.#map = map;
    this.#layer = layer;
    this.#plain = pictures;
    for (const [x, y, code] of layer.blocks ?? []) this.#rows.set(y, (this.#rows.get(y) ?? new Map()).set(x, code));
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
    // Tiled's other modes have the canvas's names, and a canvas ignores one that it does not know.
    if (mode) pen.globalCompositeOperation = mode === "add" ? "lighter" : (mode as GlobalCompositeOperation);
    this.#paintPicture(pen, view);
    this.#paintObjects(pen, view, time);
    this.#paintCells(pen, view, time);
    pen.restore();
  }

  #paintPicture(pen: Pen, [left, top, right, bottom]: Box): void {
    const picture = this.#layer.picture && this.#picture(this.#layer.picture.image);
    if (!picture) return;
    const [acrossX, acrossY] = this.#layer.picture?.repeat ?? [];
    if (!acrossX && !acrossY) {
      pen.drawImage(picture, 0, 0);
      return;
    }
    const [x, width] = acrossX ? [left, right - left] : [0, picture.width];
    const [y, height] = acrossY ? [top, bottom - top] : [0, picture.height];
    pen.fillStyle = pen.createPattern(picture, "repeat") ?? "transparent";
    pen.fillRect(x, y, width, height);
  }

  #paintObjects(pen: Pen, view: Box, time: number): void {
    for (const { sprite, matrix, bounds, opacity } of this.#layer.objects ?? []) {
      if (bounds[2] < view[0] || bounds[0] > view[2] || bounds[3] < view[1] || bounds[1] > view[3]) continue;
      const frame = this.#frame(sprite, time);
      if (!frame) continue;
      pen.save();
      pen.globalAlpha *= opacity;
      pen.transform(...matrix);
      pen.transform(...frame.matrix);
      this.#stamp(pen, frame, frame.from[2], frame.from[3]);
      pen.restore();
    }
  }

  #paintCells(pen: Pen, view: Box, time: number): void {
    const [width, height] = this.#map.cell;
    const { reach } = this.#layer;
    const [left, right] = [Math.ceil((view[0] - reach[2]) / width), Math.floor((view[2] - reach[0]) / width)];
    const [top, bottom] = [Math.ceil((view[1] - reach[3]) / height) - 1, Math.floor((view[3] - reach[1]) / height) - 1];
    const [backward, upward] = [this.#map.renderOrder.startsWith("left"), this.#map.renderOrder.endsWith("up")];
    const { a, b, c, d, e, f } = pen.getTransform();
    const screen = [a, b, c, d, e, f] as const;

    // Only blocks that exist are visited, so a view far larger than the map costs no more than the map.
    for (const [row, blocks] of within(this.#rows, top, bottom, upward)) {
      const inView = within(blocks, left, right, backward).map(([column, block]) => {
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
            const frame = x >= left && x <= right && this.#frame(cells[v * blockSide + u] ?? 0, time);
            if (frame) this.#paintCell(pen, screen, frame, x * width, (y + 1) * height);
          }
        }
      }
    }
  }

  /** Unless the camera is turned, a tile's corners go on whole pixels of the canvas, so that no seam shows at any zoom. */
  #paintCell(pen: Pen, [a, b, c, d, e, f]: Readonly<Frame["matrix"]>, frame: Frame, x: number, y: number): void {
    const { from, matrix: m } = frame;
    const snap = b === 0 && c === 0 ? wholePixel : Number;
    const [x0, y0] = [x + m[4], y + m[5]];
    const [x1, y1] = [x0 + m[0] * from[2], y0 + m[1] * from[2]];
    const [x2, y2] = [x0 + m[2] * from[3], y0 + m[3] * from[3]];
    const [left, top] = [snap(a * x0 + c * y0 + e), snap(b * x0 + d * y0 + f)];
    const [acrossX, acrossY] = [snap(a * x1 + c * y1 + e) - left, snap(b * x1 + d * y1 + f) - top];
    const [downX, downY] = [snap(a * x2 + c * y2 + e) - left, snap(b * x2 + d * y2 + f) - top];
    pen.setTransform(acrossX, acrossY, downX, downY, left, top);
    this.#stamp(pen, frame, 1, 1);
  }

  /** Smoothing reads past a tile's edge into its neighbours on the sheet, so for that the tile is cut out first. */
  #stamp(pen: Pen, frame: Frame, width: number, height: number): void {
    const { from } = frame;
    const picture = this.#picture(frame.image);
    if (!picture) return;
    if (pen.imageSmoothingEnabled) {
      if (!this.#cuts.has(frame)) this.#cuts.set(frame, cut(picture, from));
      pen.drawImage(this.#cuts.get(frame) ?? picture, 0, 0, width, height);
    } else {
      pen.drawImage(picture, from[0], from[1], from[2], from[3], 0, 0, width, height);
    }
  }

  #picture(image: number): Picture | undefined {
    const plain = this.#plain[image];
    if (plain) this.#tinted[image] ??= tinted(plain, this.#layer.tint);
    return this.#tinted[image];
  }

  #frame(sprite: number, time: number): Frame | undefined {
    const frames = sprite > 0 ? this.#map.sprites?.[sprite - 1] : undefined;
    if (!frames || frames.length === 1) return frames?.[0];
    let left = time % frames.reduce((sum, { ms = 0 }) => sum + ms, 0);
    for (const frame of frames) {
      left -= frame.ms ?? 0;
      if (left < 0) return frame;
    }
    return frames[0];
  }
}

/** The nudge has two tiles round their shared edge alike when it lies at a half, whatever error each sum has. */
const wholePixel = (x: number) => Math.round(x + 1e-6);

/** Returns the rows or columns of blocks that hold cells from first to last. The server lists them in order. */
function within<T>(blocks: Map<number, T>, first: number, last: number, reversed: boolean): [number, T][] {
  const found: [number, T][] = [];
  for (const entry of blocks) {
    if (entry[0] * blockSide > last) break;
    if ((entry[0] + 1) * blockSide > first) found.push(entry);
  }
  return reversed ? found.reverse() : found;
}
