import { connect, onDirection, showOverlay } from "orrery";
import { game } from "./game.gen";
import { trial } from "./trial";

const transport = new URLSearchParams(location.search).get("transport") as "websocket" | "webtransport" | null;
const client = await connect(game, transport ? { transport } : {});
onDirection((direction) => client.input("steer", direction));
showOverlay(client);

client.predict("charge", ({ level }, { commands }) => {
  const fired = level === 30 && commands.some(({ name }) => name === "shoot");
  return { level: Math.min((fired ? 0 : level) + 1, 30) };
});

function shoot(angle: number): Promise<void> {
  const { position } = client.entity(client.self) ?? {};
  if (!position) return Promise.resolve();
  const velocity = { x: 400 * Math.cos(angle), y: 400 * Math.sin(angle) };
  return client.command("shoot", { angle }, { spawn: { bolt: {}, position }, velocity });
}
addEventListener("click", () => shoot(0).catch(() => {}));

const pen = (document.querySelector("canvas") as HTMLCanvasElement).getContext("2d") as CanvasRenderingContext2D;
requestAnimationFrame(function draw() {
  requestAnimationFrame(draw);
  pen.reset();
  for (const { id, position, bolt } of client.view("position")) {
    pen.fillStyle = id === client.self ? "#6f9" : bolt ? "#fd6" : "#9ab";
    pen.fillRect(position.x / 2 + 15, position.y / 2 + 15, bolt ? 4 : 10, bolt ? 4 : 10);
  }
});

Object.assign(globalThis, { client, shoot, trial: (seconds: number) => trial(client, seconds) });
