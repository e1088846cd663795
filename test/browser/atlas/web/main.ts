import { connect } from "orrery";
import { loadMap } from "orrery/tiles";
import { game } from "./game.gen";

const pen = document.querySelector("canvas")?.getContext("2d") as CanvasRenderingContext2D;
const client = await connect(game);

const map = await loadMap("maps/yard.tmx");
const view = { x: 0, y: 0, width: 160, height: 120 };

function draw() {
  pen.reset();
  pen.imageSmoothingEnabled = false;
  pen.scale(4, 4);
  pen.translate(-view.x, -view.y);
  map.draw(pen, view, { except: ["roofs"] });
  for (const { position, chest } of client.view("position", "chest")) {
    pen.fillRect(position.x - 4, position.y - 4, chest.gold, 8);
  }
  map.draw(pen, view, { only: ["roofs"] });
  requestAnimationFrame(draw);
}

draw();
Object.assign(globalThis, { loadMap }); // for tests that draw by themselves
