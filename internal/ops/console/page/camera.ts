import type { Box } from "./responses";

/** The part of a world that a canvas shows. It keeps everything in view until the user moves it. */
export class Camera {
  x = 0;
  y = 0;
  /** Canvas pixels per world unit. */
  scale = 1;
  #canvas: HTMLCanvasElement;
  #fitted: Box | undefined;
  #movedByUser = false;

  constructor(canvas: HTMLCanvasElement) {
    this.#canvas = canvas;
  }

  toScreen(x: number, y: number): [number, number] {
    const { clientWidth, clientHeight } = this.#canvas;
    return [
      (x - this.x) * this.scale + clientWidth / 2,
      (y - this.y) * this.scale + clientHeight / 2,
    ];
  }

  toWorld(x: number, y: number): [number, number] {
    const { clientWidth, clientHeight } = this.#canvas;
    return [
      (x - clientWidth / 2) / this.scale + this.x,
      (y - clientHeight / 2) / this.scale + this.y,
    ];
  }

  /** Returns the box that the canvas shows, extended on each side by `margin` times its size. */
  view(margin = 0): Box {
    const { clientWidth: w, clientHeight: h } = this.#canvas;
    return [
      ...this.toWorld(-w * margin, -h * margin),
      ...this.toWorld(w * (1 + margin), h * (1 + margin)),
    ];
  }

  /** Whether the camera still fits the view to the world by itself. */
  get fitting(): boolean {
    return !this.#movedByUser;
  }

  /**
   * Widens the view to hold a box, and to at least `minSize` units. It never narrows, so that the
   * map holds still.
   */
  fit(box: Box, minSize: number): void {
    if (this.#movedByUser) return;
    const [l, t, r, b] = this.#fitted ?? box;
    this.#fitted = [
      Math.min(l, box[0]),
      Math.min(t, box[1]),
      Math.max(r, box[2]),
      Math.max(b, box[3]),
    ];
    const [left, top, right, bottom] = this.#fitted;
    const { clientWidth, clientHeight } = this.#canvas;
    this.x = (left + right) / 2;
    this.y = (top + bottom) / 2;
    const fullScale = Math.min(
      clientWidth / Math.max(right - left, minSize),
      clientHeight / Math.max(bottom - top, minSize),
    );
    this.scale = 0.86 * fullScale || 1;
  }

  resetFit(): void {
    this.#movedByUser = false;
    this.#fitted = undefined;
  }

  pan(dx: number, dy: number): void {
    this.x -= dx / this.scale;
    this.y -= dy / this.scale;
    this.#movedByUser = true;
  }

  /** Zooms about a point of the canvas. */
  zoom(factor: number, x = this.#canvas.clientWidth / 2, y = this.#canvas.clientHeight / 2): void {
    const anchor = this.toWorld(x, y);
    this.scale = Math.min(Math.max(this.scale * factor, 1e-12), 1e4);
    const [movedX, movedY] = this.toScreen(...anchor);
    this.pan(x - movedX, y - movedY);
  }
}
