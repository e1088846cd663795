import type { Pen, Point, With } from "../delve";

/** Writes outlined text, whose size is in the map's pixels. */
export function write(pen: Pen, text: string, { x, y }: Point, colour: string, size = 4.4): void {
  pen.font = `bold ${size}px system-ui, sans-serif`;
  Object.assign(pen, {
    textAlign: "center",
    lineJoin: "round",
    lineWidth: size / 4,
    strokeStyle: "#14111f",
    fillStyle: colour,
  });
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}

/** Draws the name and the health bar over somebody. */
export function drawLabel(pen: Pen, e: With<"position">, isSelf: boolean): void {
  if (e.delver?.fate === "escaped" || e.item) return;
  const big = e.monster?.kind === "golem";
  const { x } = e.position;
  let y = e.position.y - (e.fixture ? 27 : big ? 21 : e.delver ? 16 : 14);
  if (e.health && (e.health.hp < e.health.max || e.delver)) {
    const width = big ? 28 : 14;
    pen.fillStyle = "#14111f";
    pen.fillRect(x - width / 2 - 0.5, y - 0.5, width + 1, 2.5);
    pen.fillStyle = e.monster ? "#f05a5a" : "#7ddb6a";
    pen.fillRect(x - width / 2, y, (width * e.health.hp) / e.health.max, 1.5);
    y -= 2;
  }
  if (e.name) write(pen, e.name.text, { x, y }, isSelf ? "#ffffff" : e.hero ? "#a8dcff" : "#f4cf6a");
}

/** Says what the use key would do. */
export function drawPrompt(pen: Pen, text: string, { x, y }: Point): void {
  pen.font = "bold 4.4px system-ui, sans-serif";
  const width = pen.measureText(text).width + 6;
  Object.assign(pen, { fillStyle: "#191527", strokeStyle: "#f4cf6a", lineWidth: 0.5 });
  pen.beginPath();
  pen.roundRect(x - width / 2, y + 8, width, 8, 2);
  pen.fill();
  pen.stroke();
  write(pen, text, { x, y: y + 13.5 }, "#ffffff");
}
