/** A map as the server gives it for drawing. internal/assets/tmx/drawing.go writes it. Empty lists are left out. */
export interface Drawing {
  format: number;
  cell: Pair;
  bounds: Box;
  background?: Colour;
  renderOrder: string;
  parallaxOrigin: Pair;
  /** `source` is relative to the map, and `key` is the colour that stands for transparent. */
  images?: { source: string; key?: Colour }[];
  /** Numbered from 1, since 0 draws nothing. A sprite is a tile with its flips at a size, frame by frame. */
  sprites?: Frame[][];
  layers?: DrawnLayer[];
}

/** A part of an image, as x, y, width and height, and where it goes from the bottom-left of its cell or object. */
export interface Frame {
  image: number;
  from: [number, number, number, number];
  matrix: Matrix;
  ms?: number;
}

/** A layer, with the effects of its groups. */
export interface DrawnLayer {
  path: string;
  visible: boolean;
  opacity: number;
  offset: Pair;
  parallax: Pair;
  tint: Colour;
  mode?: string;
  /** How far its sprites reach from the bottom-left of their cells. */
  reach: Box;
  /** Squares of cells, as column, row and code. See {@link decodeBlock}. */
  blocks?: [number, number, string][];
  objects?: { sprite: number; matrix: Matrix; bounds: Box; opacity: number }[];
  picture?: { image: number; repeat: [boolean, boolean] };
}

export type Pair = [number, number];
/** Left, top, right and bottom. */
export type Box = [number, number, number, number];
/** Red, green, blue and alpha, to 255. */
export type Colour = [number, number, number, number];
/** As a canvas's `transform` takes it. */
export type Matrix = [number, number, number, number, number, number];

export const drawingFormat = 1;
export const blockSide = 16;

/** Returns a block's sprites by row. Its code is base64 of varints: twice a sprite, plus one if a count of repeats follows. */
export function decodeBlock(code: string): Uint32Array {
  const bytes = atob(code);
  let at = 0;
  const next = () => {
    let value = 0;
    for (let shift = 0, more = true; more; shift += 7) {
      const byte = bytes.charCodeAt(at++);
      value |= (byte & 127) << shift;
      more = byte > 127;
    }
    return value;
  };
  const cells = new Uint32Array(blockSide * blockSide);
  for (let filled = 0; at < bytes.length; ) {
    const run = next();
    const end = filled + 1 + (run & 1 ? next() : 0);
    cells.fill(run >> 1, filled, end);
    filled = end;
  }
  return cells;
}
