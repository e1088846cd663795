interface Point {
  x: number;
  y: number;
}

const pen = document.querySelector("canvas")?.getContext("2d") as CanvasRenderingContext2D;

/** Shows a line under the canvas, in place of the last. */
export function say(text: string): void {
  document.querySelector("output")?.replaceChildren(text);
}

/** Starts a frame. */
export function clear(): void {
  pen.reset();
  pen.scale(2, 2); // the canvas has twice the world's pixels, to be sharp on any screen
}

export function disc({ x, y }: Point, radius: number, fill: string, edge = "transparent"): void {
  Object.assign(pen, { fillStyle: fill, strokeStyle: edge, lineWidth: 3 });
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
  pen.stroke();
}

export function star({ x, y }: Point, radius: number, fill: string): void {
  pen.fillStyle = fill;
  pen.beginPath();
  for (let corner = 0; corner < 10; corner++) {
    const reach = corner % 2 ? radius * 0.45 : radius;
    const angle = (corner * Math.PI) / 5;
    pen.lineTo(x + reach * Math.sin(angle), y - reach * Math.cos(angle));
  }
  pen.fill();
}

export function write({ x, y }: Point, text: string): void {
  Object.assign(pen, { fillStyle: "white", font: "bold 14px system-ui", textAlign: "center", textBaseline: "middle" });
  pen.fillText(text, x, y + 1);
}
