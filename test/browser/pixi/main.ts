import { connect, onDirection } from "orrery";
import { Application, Graphics } from "pixi.js";
import { game } from "./game.gen.js";

async function play(): Promise<void> {
  const app = new Application();
  await app.init({ width: 960, height: 600, background: "darkgreen" });
  document.body.append(app.canvas);

  const client = await connect(game);
  onDirection((direction) => client.input("steer", direction));

  const sprites = new Map<number, Graphics>();
  client.onAdd(["position", "body"], ({ id, body }) => {
    const sprite = new Graphics().circle(0, 0, body.radius).fill(id === client.self ? "white" : "gold");
    sprites.set(id, app.stage.addChild(sprite));
  });
  client.onRemove(["position", "body"], ({ id }) => {
    sprites.get(id)?.destroy();
    sprites.delete(id);
  });
  app.ticker.add(() => {
    for (const { id, position } of client.view("position")) sprites.get(id)?.position.copyFrom(position);
  });
}

void play();
