import { connect } from "orrery";
import { game } from "./game.gen.js";

export async function shout(server: string, text: string): Promise<void> {
  const client = await connect(game, { url: server });
  client.onMessage("shout", (heard) => console.log(`heard: ${heard.text}`));
  await client.command("shout", { text });
  client.close();
}
