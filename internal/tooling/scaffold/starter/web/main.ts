import { connect, onDirection } from "orrery";
import { game } from "./game.gen";
import { clear, disc, say, star, write } from "./page";

// The browser keeps a player for each profile, so #2 in the address is another one.
const profile = location.hash.slice(1);
document.querySelector("a")?.setAttribute("href", `#${(Number(profile) || 1) + 1}`);
addEventListener("hashchange", () => location.reload());

const joining = connect(game, { profile });
joining.catch((error) => say(error.message));
const client = await joining;
client.onClose((error) => say(error.message));
client.onState((state) => state !== "closed" && say(state === "reconnecting" ? "Reconnecting…" : ""));

onDirection((direction) => client.input("steer", direction));

function draw() {
  clear();
  for (const { position } of client.view("position", "star")) star(position, 18, "#ffd84d");
  for (const { id, position, score } of client.view("position", "score")) {
    disc(position, 16, `oklch(0.6 0.17 ${id * 137})`, id === client.self ? "white" : "transparent");
    write(position, `${score.stars}`);
  }
  requestAnimationFrame(draw);
}
draw();
