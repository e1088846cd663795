import { connect } from "orrery";
import { Combat } from "./controls/combat";
import { listenToDesk } from "./controls/desk";
import { interactions } from "./controls/interact";
import { listenToTouch } from "./controls/touch";
import { game } from "./game.gen";
import { loadGround } from "./scene/ground";
import { Scene } from "./scene/scene";
import { showBoard } from "./ui/board";
import { showBooks } from "./ui/book";
import { showChat } from "./ui/chat";
import { banner, showHud } from "./ui/hud";
import { Pack } from "./ui/pack";

// The browser keeps a player for each profile, so #2 in the address is another one.
addEventListener("hashchange", () => location.reload());
const loading = Promise.all([connect(game, { profile: location.hash.slice(1) }), loadGround()]);
loading.catch((error: Error) => banner(error.message));
const [client, ground] = await loading;
Object.assign(globalThis, { client }); // to explore from the browser's console

const scene = new Scene(client, ground);
const combat = new Combat(client, scene.poses);
const pack = new Pack(client);
const actions = interactions(client, pack);
const placeBubbles = showChat(client);
showHud(client);
showBoard(client);
showBooks(client);
listenToDesk(client, combat, actions, scene.camera);
listenToTouch(client, combat, actions);

function frame(now: number): void {
  requestAnimationFrame(frame);
  combat.update(now);
  scene.draw(now);
  placeBubbles(scene.camera);
}
requestAnimationFrame(frame);
