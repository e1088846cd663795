import { type Client, connect, type Entity, listWorlds, type Options, OrreryError, onDirection, onStick, showOverlay } from "orrery";
import { loadMap, type Rect } from "orrery/tiles";
import { game, type Types } from "./game.gen";

const canvas = document.querySelector("canvas") as HTMLCanvasElement;
const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
const say = (text: string) => document.querySelector("output")?.replaceChildren(text);

const [open] = await listWorlds();
const options: Options = { params: { kind: open?.kind ?? "port" }, profile: "1", patience: 10_000 };
const client: Client<Types> = await connect(game, options);
const chart = await loadMap("quay.tmx").catch(() => undefined);
showOverlay(client);

onDirection((direction) => client.input("steer", direction));
onStick(canvas, (direction) => client.input("steer", direction));
client.predict("speed", (speed, { inputs, delta }) => (inputs.steer.x * delta > 1 ? { max: 0 } : speed));
client.onEnter(({ cause }) => say(`${cause} in ${client.world.kind}`));
client.onState((state) => say(state));
client.onClose((error) => say(error.retry ? error.code : error.reason));
client.onAnnouncement(say);
client.onMessage("echo", ({ text, some }, from) => say(`${from}: ${text} ${some?.name ?? ""}`));
client.onAdd("palm", ({ palm }) => say(palm.carving));
client.onChange("sailor", ({ sailor }, before) => say(`${before.sailor.rank} to ${sailor.rank}`));
client.onRemove(["sailor", "position"], ({ sailor }) => say(`${sailor.name} has gone`));

canvas.addEventListener("dblclick", () =>
  client
    .command("order", { verb: "promote", text: "the bold" }, { spawn: { item: { name: "hat" } }, velocity: { x: 0, y: -9 } })
    .catch((error: unknown) => say(error instanceof OrreryError ? error.reason : "?")),
);

function label({ id, sailor }: Entity<Types, "sailor">): string {
  const coins: bigint = client.entity(id)?.purse?.coins ?? 0n;
  return `${sailor.name} ${sailor.title ?? ""}: ${coins} coins, ${client.children(id, "item").length} things`;
}

function draw() {
  const view: Rect = { x: 0, y: 0, width: canvas.width, height: canvas.height };
  pen.reset();
  chart?.draw(pen, view, { time: client.time });
  for (const e of client.view("position", "sailor")) pen.fillText(label(e), e.position.x, e.position.y + 20);
  pen.fillText(`${client.resource("almanac")?.year}, ${client.network.roundTrip} ms`, 0, 400);
  requestAnimationFrame(draw);
}
draw();
