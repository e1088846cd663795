import { connect, listWorlds, type Options, onDirection, type Transport } from "orrery";
import { game } from "./game.gen";

const find = (selector: string) => document.querySelector(selector) as HTMLElement;
const make = (tag: string, text: string) => Object.assign(document.createElement(tag), { textContent: text });
const log = (text: string) => find("ol").append(make("li", text));
const query = new URLSearchParams(location.search);

async function options(): Promise<Options> {
  const account = query.get("account");
  const kind = query.get("kind");
  if (account && kind) return { token: async () => account, params: { kind } };
  if (account) return { token: async () => account, linkGuest: true };
  if (query.has("signedOut")) return { token: async () => null };
  if (!query.has("watch")) return {};
  const [match] = await listWorlds();
  return { spectator: true, params: { match: match?.key ?? "" } };
}

const transport = (query.get("transport") ?? undefined) as Transport | undefined;
const client = await connect(game, { ...(await options()), transport });
onDirection(({ x, y }) => find("body").setAttribute("data-direction", `${x} ${y}`));
client.onAnnouncement(log);
client.onState((state) => log(state));
client.onEnter(({ cause }) => log(`${cause}: ${client.world.kind}`));
client.onMessage("result", ({ winner }) => log(winner === client.self ? "you won" : "another won"));
client.onClose(({ code }) => log(code));

function button(text: string, act: () => Promise<void>): void {
  const fail = ({ code }: { code: string }) => log(`${text}: ${code}`);
  find("nav").append(Object.assign(make("button", text), { onclick: () => act().catch(fail) }));
}
for (const mode of ["red", "blue"]) button(mode, () => client.command("play", { mode }));
button("cancel", () => client.command("leaveQueue", {}));
button("tap", () => client.command("tap", {}));
button("panic", () => client.command("crash", { fatal: false }));
button("crash", () => client.command("crash", { fatal: true }));
button("quit", async () => client.close());

function draw(): void {
  const queued = client.entity(client.self)?.queued;
  find("#status").textContent = queued ? `waiting for ${queued.mode}` : client.world.kind;
  find("body").setAttribute("data-transport", client.network.transport);
  find("#player").textContent = client.player;
  const counts = client.view("taps").map(({ taps }) => taps.count);
  find("#taps").textContent = counts.sort().join(" ");
}
client.onUpdate(draw);
draw();
