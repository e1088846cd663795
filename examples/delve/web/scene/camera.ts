import type { Rect } from "orrery/tiles";
import type { Pen, Point } from "../delve";

/** About how many of the map's pixels fit on a screen of any shape, and the most along a side. */
const area = 430 * 250;
const longestSide = 640;

/** What part of the world is on the canvas. */
export class Camera {
  /** In the map's pixels. */
  view: Rect = { x: 0, y: 0, width: 1, height: 1 };
  /** Canvas pixels to one of the map's. A whole number keeps the art crisp. */
  zoom = 1;
  #shakeUntil = 0;

  /** Fits the canvas to the window and centres on a point, as far as the bounds allow. */
  follow(canvas: HTMLCanvasElement, centre: Point, bounds: Rect | undefined, now: number): void {
    const width = Math.round(innerWidth * devicePixelRatio);
    const height = Math.round(innerHeight * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const zoom = Math.max(
      Math.round(Math.sqrt((width * height) / area)),
      Math.ceil(Math.max(width, height) / longestSide),
    );
    const shake = (Math.max(0, this.#shakeUntil - now) / 80) * Math.sin(now / 12);
    const edge = (middle: number, side: number, limit?: number) => {
      const start = limit ? Math.max(0, Math.min(middle - side / 2, limit - side)) : middle - side / 2;
      return Math.round((start + shake) * zoom) / zoom;
    };
    const size = { width: width / zoom, height: height / zoom };
    this.zoom = zoom;
    this.view = {
      x: edge(centre.x, size.width, bounds?.width),
      y: edge(centre.y, size.height, bounds?.height),
      ...size,
    };
  }

  /** Has the pen draw in the map's pixels. */
  apply(pen: Pen): void {
    pen.setTransform(this.zoom, 0, 0, this.zoom, -this.view.x * this.zoom, -this.view.y * this.zoom);
    pen.imageSmoothingEnabled = false;
  }

  shake(): void {
    if (!matchMedia("(prefers-reduced-motion)").matches) this.#shakeUntil = performance.now() + 160;
  }

  shows({ x, y }: Point, margin: number): boolean {
    const { view } = this;
    return (
      x > view.x - margin &&
      y > view.y - margin &&
      x < view.x + view.width + margin &&
      y < view.y + view.height + margin
    );
  }

  /** From the map's pixels to CSS pixels. */
  toPage({ x, y }: Point): Point {
    const scale = this.zoom / devicePixelRatio;
    return { x: (x - this.view.x) * scale, y: (y - this.view.y) * scale };
  }

  toWorld({ x, y }: Point): Point {
    const scale = this.zoom / devicePixelRatio;
    return { x: x / scale + this.view.x, y: y / scale + this.view.y };
  }
}
