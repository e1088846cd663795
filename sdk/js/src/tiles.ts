/** `orrery/tiles` draws Tiled maps on a canvas. A page that does not import it does not load it. */

import { type Box, type Drawing, drawingFormat } from "./tiles/drawing.js";
import { loadImages } from "./tiles/images.js";
import { LayerPainter, type Pen } from "./tiles/painter.js";

/** A rectangle in the map's pixels. */
export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

/**
 * Options for `TileMap.draw`. Layers are named by their paths, such as `roofs/inn`. A group's path
 * stands for all the layers in it.
 */
export interface DrawOptions {
  /** Draws just these layers. */
  only?: readonly string[];
  /** Leaves these layers out. */
  except?: readonly string[];
  /**
   * The time at which to show animated tiles, in milliseconds. The default is `performance.now()`.
   */
  time?: number;
}

/** A map that is ready to draw. */
export interface TileMap {
  /** The bounds of the map. For an infinite map, they are the area that its cells cover. */
  readonly bounds: Rect;
  /** The size of a cell. */
  readonly cell: { width: number; height: number };
  /** The map's background as a CSS colour, for the page to fill the canvas with. */
  readonly background: string | undefined;
  /** The layers and groups from the bottom up. Set a layer's `visible` to show or hide it. */
  readonly layers: readonly { readonly path: string; visible: boolean }[];
  /**
   * Draws the part of the map that lies in `view`. It draws in the map's pixels, so apply the
   * camera's transform to `pen` first. The default view is everything that the canvas shows. The
   * state of `pen` is left unchanged.
   */
  draw(pen: Pen, view?: Rect, options?: DrawOptions): void;
}

/** Loads a map and its images from the game's web folder. The address is relative to the page. */
export async function loadMap(address: string | URL): Promise<TileMap> {
  const url = new URL(address, document.baseURI);
  const drawing = await fetchDrawing(url);
  const images = await loadImages(drawing, url);
  const layers = (drawing.layers ?? []).map(({ path, visible }) => ({ path, visible }));
  const painters = (drawing.layers ?? []).map((layer) => new LayerPainter(drawing, layer, images));
  const [x, y, right, bottom] = drawing.bounds;
  const [red, green, blue, alpha = 0] = drawing.background ?? [];
  return {
    bounds: { x, y, width: right - x, height: bottom - y },
    cell: { width: drawing.cell[0], height: drawing.cell[1] },
    background: drawing.background && `rgb(${red} ${green} ${blue} / ${alpha / 255})`,
    layers,
    draw(pen, view, { only, except = [], time = performance.now() } = {}) {
      for (const name of [...(only ?? []), ...except]) {
        if (layers.some(({ path }) => path === name)) continue;
        throw new Error(
          `${address} has no layer "${name}"; it has ${layers.map(({ path }) => path).join(", ")}`,
        );
      }
      const box: Box = view
        ? [view.x, view.y, view.x + view.width, view.y + view.height]
        : visibleBox(pen);
      if (!box.every(Number.isFinite)) return;
      for (const [i, { path, visible }] of layers.entries()) {
        const matches = (name: string) => path === name || path.startsWith(`${name}/`);
        const selected = (only?.some(matches) ?? true) && !except.some(matches);
        if (visible && selected) painters[i]?.paint(pen, box, time);
      }
    },
  };
}

async function fetchDrawing(map: URL): Promise<Drawing> {
  const url = new URL(map);
  url.pathname += ".tiles";
  const response = await fetch(url);
  if (response.status === 404) {
    throw new Error(`${map.pathname}: the game's web folder has no such map`);
  }
  if (!response.ok) {
    throw new Error((await response.text()).trim() || `${map.pathname}: status ${response.status}`);
  }
  const drawing: Drawing = await response.json();
  if (drawing.format !== drawingFormat) {
    throw new Error(`${map.pathname}: the server and orrery/tiles differ in version`);
  }
  return drawing;
}

/** Returns the box of the map that the canvas shows under its current transform. */
function visibleBox(pen: Pen): Box {
  const { width, height } = pen.canvas;
  const toMap = pen.getTransform().inverse();
  const corners = [{}, { x: width }, { y: height }, { x: width, y: height }].map((at) =>
    toMap.transformPoint(at),
  );
  const xs = corners.map(({ x }) => x);
  const ys = corners.map(({ y }) => y);
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}
