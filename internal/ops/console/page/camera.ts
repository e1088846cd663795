import type { Box } from "./answers";

/** What part of a world a canvas shows. It keeps everything in view until somebody moves it. */
export class Camera {
  x = 0;
  y = 0;
  /** Pixels for each of the world's units. */
  scale = 1;
  #canvas: HTMLCanvasElement;
  #fitted: Box | undefined;
  #steered = false;

  constructor(canvas: HTMLCanvasElement) {
    this.#canvas = canvas;
  }

  toScreen(x: number, y: number): [number, number] {
    const { clientWidth, clientHeight } = this.#canvas;
    return [(x - this.x) * this.scale + clientWidth / 2, (y - this.y) * this.scale + clientHeight / 2];
  }

  toWorld(x: number, y: number): [number, number] {
    const { clientWidth, clientHeight } = this.#canvas;
    return [(x - clientWidth / 2) / this.scale + this.x, (y - clientHeight / 2) / this.scale + this.y];
  }

  /** What is on the canvas, and a share of that again on each side. */
  view(margin = 0): Box {
    const { clientWidth: w, clientHeight: h } = this.#canvas;
    return [...this.toWorld(-w * margin, -h * margin), ...this.toWorld(w * (1 + margin), h * (1 + margin))];
  }

  /** Whether it still chooses its own view. */
  get fitting(): boolean {
    return !this.#steered;
  }

  /** Widens the view to a box, and to `least` units. It never narrows, so that the map holds still. */
  fit(box: Box, least: number): void {
    if (this.#steered) return;
    const [l, t, r, b] = this.#fitted ?? box;
    this.#fitted = [Math.min(l, box[0]), Math.min(t, box[1]), Math.max(r, box[2]), Math.max(b, box[3])];
    const [left, top, right, bottom] = this.#fitted;
    const { clientWidth, clientHeight } = this.#canvas;
    [this.x, this.y] = [(left + right) / 2, (top + bottom) / 2];
    const across = Math.min(clientWidth / Math.max(right - left, least), clientHeight / Math.max(bottom - top, least));
    this.scale = 0.86 * across || 1;
  }

  fitAfresh(): void {
    [this.#steered, this.#fitted] = [false, undefined];
  }

  pan(dx: number, dy: number): void {
    [this.x, this.y, this.#steered] = [this.x - dx / this.scale, this.y - dy / this.scale, true];
  }

  /** Zooms about a point of the canvas. */
  zoom(factor: number, x = this.#canvas.clientWidth / 2, y = this.#canvas.clientHeight / 2): void {
    const held = this.toWorld(x, y);
    this.scale = Math.min(Math.max(this.scale * factor, 1e-12), 1e4);
    const [movedX, movedY] = this.toScreen(...held);
    this.pan(x - movedX, y - movedY);
  }
}
