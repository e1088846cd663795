// A short visit to the harbour under Node. Each set of fixtures has this bundled with the client of its day.
import { connect, listWorlds } from "orrery";
import { game } from "./harbour/web/game.gen";

declare const process: { argv: string[] };

const url = process.argv[2];
const say = (what: string, value: unknown) =>
  console.log(what, JSON.stringify(value, (_, v) => (typeof v === "bigint" ? `${v}` : v)));

say("listed", await listWorlds({ url }));
const client = await connect(game, { url, token: "ticket-eve", params: { kind: "port" } });
client.onRefused((error) => {
  say("refused", error.reason);
  client.close();
});
const me = () => client.entity(client.self);
const until = (done: () => unknown) =>
  new Promise<void>((resolve, reject) => {
    client.onUpdate(() => done() && resolve());
    client.onClose(reject);
  });

await client.command("order", { verb: "sign", text: "ève" });
await client.command("order", { verb: "promote", text: "first" });
await client.command("order", { verb: "promote", text: "second" });
await client.command("order", { verb: "promote", text: "third" }).catch(({ code, reason }) => say(code, reason));
await until(() => me()?.sailor?.title === "second");
say("me", [client.player, me()?.sailor?.name, me()?.sailor?.rank, me()?.purse?.coins]);
say("items", client.view("item").map(({ item }) => item.name));
say("almanac", client.resource("almanac"));

client.onMessage("echo", (value, from) => say("echo", [from === client.self, value]));
for (const { sampler } of client.view("sampler")) await client.command("echo", sampler);

// The server's word on where she is, and not the prediction.
client.input("steer", { x: 1, y: 0 });
await until(() => (me()?.exact?.x ?? 0) > 89.9);
client.input("steer", { x: 0, y: 0 });
say("stopped", [Math.round(me()?.exact?.x ?? 0), Math.round(me()?.exact?.y ?? 0)]);

await client.command("order", { verb: "log", text: "ashore" });
client.close();
