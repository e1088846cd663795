import type { Colour, Drawing, Frame } from "./drawing.js";

export type Picture = HTMLImageElement | OffscreenCanvas | ImageBitmap;

/** Loads a map's images. It rejects with the address of one that is missing. */
export function loadPictures(drawing: Drawing, map: URL): Promise<Picture[]> {
  return Promise.all(
    (drawing.images ?? []).map(async ({ source, key }) => {
      const image = new Image();
      image.crossOrigin = "anonymous";
      image.src = new URL(source.split("/").map(encodeURIComponent).join("/"), map).href;
      await new Promise((resolve, reject) => {
        image.onload = resolve;
        image.onerror = () => reject(new Error(`${map.pathname}: cannot load the image ${image.src}`));
      });
      return key ? without(image, key) : image;
    }),
  );
}

function without(picture: Picture, [red, green, blue]: Colour): Picture {
  return repaint(picture, (rgba, at) => {
    if (rgba[at] === red && rgba[at + 1] === green && rgba[at + 2] === blue) rgba[at + 3] = 0;
  });
}

/** Returns the picture multiplied by a colour. */
export function tinted(picture: Picture, tint: Colour): Picture {
  if (tint.every((part) => part === 255)) return picture;
  return repaint(picture, (rgba, at) => {
    for (let i = 0; i < 4; i++) rgba[at + i] = ((rgba[at + i] ?? 0) * (tint[i] ?? 0)) / 255;
  });
}

/** Returns a part of a picture by itself. */
export function cut(picture: Picture, [x, y, width, height]: Frame["from"]): Picture {
  const canvas = new OffscreenCanvas(Math.ceil(width), Math.ceil(height));
  canvas.getContext("2d")?.drawImage(picture, -x, -y);
  return canvas.transferToImageBitmap();
}

function repaint(picture: Picture, change: (rgba: Uint8ClampedArray, at: number) => void): Picture {
  const canvas = new OffscreenCanvas(picture.width, picture.height);
  const pen = canvas.getContext("2d");
  if (!pen) return picture;
  pen.drawImage(picture, 0, 0);
  const pixels = pen.getImageData(0, 0, canvas.width, canvas.height);
  for (let at = 0; at < pixels.data.length; at += 4) change(pixels.data, at);
  pen.putImageData(pixels, 0, 0);
  return canvas;
}
