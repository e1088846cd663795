/**
 * A map in the form that the server sends for drawing. internal/assets/tmx/drawing.go writes it,
 * and leaves out empty lists.
 */
export interface Drawing {
  format: number;
  cell: Pair;
  bounds: Box;
  background?: Colour;
  renderOrder: string;
  parallaxOrigin: Pair;
  /** `source` is relative to the map, and `key` is the colour that stands for transparent. */
  images?: { source: string; key?: Colour }[];
  /**
   * A sprite is a tile with a given flip and size, as the list of the frames of its animation.
   * Sprites are numbered from 1, since 0 is an empty cell.
   */
  sprites?: SpriteFrame[][];
  layers?: DrawnLayer[];
}

/** One image of a sprite's animation. */
export interface SpriteFrame {
  image: number;
  /** The rectangle to take from the image, as x, y, width and height. */
  from: [number, number, number, number];
  /** Places the rectangle relative to the bottom-left corner of its cell or object. */
  matrix: Matrix;
  /** How long the frame is shown, in milliseconds. */
  ms?: number;
}

/** A layer, with the opacity, offset and other settings of its groups already applied. */
export interface DrawnLayer {
  path: string;
  visible: boolean;
  opacity: number;
  offset: Pair;
  parallax: Pair;
  tint: Colour;
  mode?: string;
  /** How far the layer's sprites extend from the bottom-left corner of their cells. */
  reach: Box;
  /** Square blocks of cells, each as its column, row and code. See {@link decodeBlock}. */
  blocks?: [number, number, string][];
  objects?: { sprite: number; matrix: Matrix; bounds: Box; opacity: number }[];
  picture?: { image: number; repeat: [boolean, boolean] };
}

export type Pair = [number, number];
/** Left, top, right and bottom. */
export type Box = [number, number, number, number];
/** Red, green, blue and alpha, each from 0 to 255. */
export type Colour = [number, number, number, number];
/** The six arguments of a canvas's `transform`. */
export type Matrix = [number, number, number, number, number, number];

export const drawingFormat = 1;
/** The width and height of a block, in cells. */
export const blockSide = 16;

/**
 * Returns a block's sprite numbers, row by row. The code is run-length encoded varints in base64.
 * Each run starts with twice the sprite number, plus one if a count of repeats follows.
 */
export function decodeBlock(code: string): Uint32Array {
  const bytes = atob(code);
  let offset = 0;
  const readVarint = () => {
    let value = 0;
    for (let shift = 0, more = true; more; shift += 7) {
      const byte = bytes.charCodeAt(offset++);
      value |= (byte & 127) << shift;
      more = byte > 127;
    }
    return value;
  };
  const cells = new Uint32Array(blockSide * blockSide);
  let filled = 0;
  while (offset < bytes.length) {
    const run = readVarint();
    const end = filled + 1 + (run & 1 ? readVarint() : 0);
    cells.fill(run >> 1, filled, end);
    filled = end;
  }
  return cells;
}
