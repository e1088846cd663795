import type { Colour, Drawing, SpriteFrame } from "./drawing.js";

export type TileImage = HTMLImageElement | OffscreenCanvas | ImageBitmap;

/** Loads a map's images. If one cannot be loaded, the error gives its address. */
export function loadImages(drawing: Drawing, map: URL): Promise<TileImage[]> {
  return Promise.all(
    (drawing.images ?? []).map(async ({ source, key }) => {
      const image = new Image();
      image.crossOrigin = "anonymous";
      image.src = new URL(source.split("/").map(encodeURIComponent).join("/"), map).href;
      await new Promise((resolve, reject) => {
        image.onload = resolve;
        image.onerror = () =>
          reject(new Error(`${map.pathname}: cannot load the image ${image.src}`));
      });
      return key ? makeTransparent(image, key) : image;
    }),
  );
}

/** Returns the image with every pixel of one colour made transparent. */
function makeTransparent(image: TileImage, [red, green, blue]: Colour): TileImage {
  return mapPixels(image, (rgba, at) => {
    if (rgba[at] === red && rgba[at + 1] === green && rgba[at + 2] === blue) rgba[at + 3] = 0;
  });
}

/** Returns the image multiplied by a colour. */
export function tinted(image: TileImage, tint: Colour): TileImage {
  if (tint.every((channel) => channel === 255)) return image;
  return mapPixels(image, (rgba, at) => {
    for (let i = 0; i < 4; i++) rgba[at + i] = ((rgba[at + i] ?? 0) * (tint[i] ?? 0)) / 255;
  });
}

/** Copies a rectangle of an image to a new image. */
export function crop(image: TileImage, [x, y, width, height]: SpriteFrame["from"]): TileImage {
  const canvas = new OffscreenCanvas(Math.ceil(width), Math.ceil(height));
  canvas.getContext("2d")?.drawImage(image, -x, -y);
  return canvas.transferToImageBitmap();
}

/**
 * Returns a copy of an image. `change` is called with the offset of each pixel, and may edit it.
 */
function mapPixels(
  image: TileImage,
  change: (rgba: Uint8ClampedArray, at: number) => void,
): TileImage {
  const canvas = new OffscreenCanvas(image.width, image.height);
  const context = canvas.getContext("2d");
  if (!context) return image;
  context.drawImage(image, 0, 0);
  const pixels = context.getImageData(0, 0, canvas.width, canvas.height);
  for (let at = 0; at < pixels.data.length; at += 4) change(pixels.data, at);
  context.putImageData(pixels, 0, 0);
  return canvas;
}
