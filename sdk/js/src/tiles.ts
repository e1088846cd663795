/** `orrery/tiles` draws maps from Tiled on a canvas. A page that does not import it does not load it. */

import { type Box, type Drawing, drawingFormat } from "./drawing.js";
import { Painter, type Pen } from "./painter.js";
import { loadPictures } from "./pictures.js";

/** A rectangle in the map's pixels. */
export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** Layers are named by their paths, such as `roofs/inn`. A group's path stands for all that it holds. */
export interface DrawOptions {
  /** Draws just these layers. */
  only?: readonly string[];
  /** Leaves these layers out. */
  except?: readonly string[];
  /** The moment that animations show, in milliseconds. The default is `performance.now()`. */
  time?: number;
}

/** A map that is ready to draw. */
export interface TileMap {
  /** The whole map, or if it is infinite, what its cells cover. */
  readonly bounds: Rect;
  /** The size of a cell. */
  readonly cell: { width: number; height: number };
  /** The map's background as a CSS colour, for the page to fill the canvas with. */
  readonly background: string | undefined;
  /** The layers and groups from the bottom up. Set a layer's `visible` to show or hide it. */
  readonly layers: readonly { readonly path: string; visible: boolean }[];
  /**
   * Draws what lies in `view`, in the map's pixels, so give the pen the camera's transform first. The default view is
   * all that the canvas shows. The pen is left as it was.
   */
  draw(pen: Pen, view?: Rect, options?: DrawOptions): void;
}

/** Loads a map of the game's web folder, and its images, by its address from the page. */
export async function loadMap(address: string | URL): Promise<TileMap> {
  const url = new URL(address, document.baseURI);
  const drawing = await fetchDrawing(url);
  const pictures = await loadPictures(drawing, url);
  const layers = (drawing.layers ?? []).map(({ path, visible }) => ({ path, visible }));
  const painters = (drawing.layers ?? []).map((layer) => new Painter(drawing, layer, pictures));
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
        throw new Error(`${address} has no layer "${name}"; it has ${layers.map(({ path }) => path).join(", ")}`);
      }
      const box: Box = view ? [view.x, view.y, view.x + view.width, view.y + view.height] : shownBy(pen);
      if (!box.every(Number.isFinite)) return;
      for (const [i, { path, visible }] of layers.entries()) {
        const holds = (name: string) => path === name || path.startsWith(`${name}/`);
        if (visible && (only?.some(holds) ?? true) && !except.some(holds)) painters[i]?.paint(pen, box, time);
      }
    },
  };
}

async function fetchDrawing(map: URL): Promise<Drawing> {
  const url = new URL(map);
  url.pathname += ".tiles";
  const response = await fetch(url);
  if (response.status === 404) throw new Error(`${map.pathname}: the game's web folder has no such map`);
  if (!response.ok) throw new Error((await response.text()).trim() || `${map.pathname}: status ${response.status}`);
  const drawing: Drawing = await response.json();
  if (drawing.format !== drawingFormat)
    throw new Error(`${map.pathname}: the server and orrery/tiles differ in version`);
  return drawing;
}

function shownBy(pen: Pen): Box {
  const { width, height } = pen.canvas;
  const toMap = pen.getTransform().inverse();
  const corners = [{}, { x: width }, { y: height }, { x: width, y: height }].map((at) => toMap.transformPoint(at));
  const [xs, ys] = [corners.map(({ x }) => x), corners.map(({ y }) => y)];
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}
