import { connect, onDirection } from "orrery";
import { game } from "./game.gen";
import { banner, find, make, notify } from "./page";

const colour = (id: number) => `oklch(0.62 0.19 ${180 + ((id * 100) % 260)})`; // any hue but the grass's
const pen = find<HTMLCanvasElement>("canvas").getContext("2d") as CanvasRenderingContext2D;
const box = find<HTMLInputElement>("input");

// The browser keeps a player for each profile, so #2 in the address is another one.
const profile = location.hash.slice(1);
find<HTMLAnchorElement>("a").hash = `${(Number(profile) || 1) + 1}`;
addEventListener("hashchange", () => location.reload());

const joining = connect(game, { profile });
joining.catch(notify);
const client = await joining;
client.onClose(notify);
client.onState((state) => banner(state === "reconnecting" ? "Reconnecting…" : ""));
client.onEnter(({ cause }) => cause === "rollback" && banner("The meadow went back to its last save.", "brief"));

onDirection((direction) => client.input("steer", direction));

addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || event.target === find("a")) return;
  if (event.target !== box) return box.focus();
  find("output").replaceChildren();
  client.command("shout", { text: box.value }).catch((error) => find("output").append(error.reason));
  box.value = "";
  box.blur();
});

const bubbles = new Map<number, HTMLElement>();
client.onMessage("shout", ({ text }, from) => {
  bubbles.get(from)?.remove();
  bubbles.set(from, find("#bubbles").appendChild(make("p", text)));
});
client.onRemove("score", ({ id }) => bubbles.get(id)?.remove());

function disc({ x, y }: { x: number; y: number }, radius: number, fill: string, edge: string) {
  Object.assign(pen, { fillStyle: fill, strokeStyle: edge, lineWidth: 3 });
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
  pen.stroke();
}

function draw() {
  pen.reset();
  pen.scale(2, 2); // the canvas has twice the meadow's pixels, to be sharp on any screen
  for (const { position } of client.view("position", "coin")) disc(position, 8, "#ffd84d", "#d99a1c");
  for (const { id, position, score } of client.view("position", "score")) {
    disc(position, 14, colour(id), id === client.self ? "white" : "#0003");
    Object.assign(pen, { fillStyle: "white", font: "bold 13px system-ui", textAlign: "center" });
    pen.fillText(`${score.coins}`, position.x, position.y + 4.5);
    bubbles.get(id)?.setAttribute("style", `--x: ${position.x}; --y: ${position.y}`);
  }
  requestAnimationFrame(draw);
}
draw();
