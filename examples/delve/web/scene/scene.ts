import { usable, verbFor } from "../controls/interact";
import { type Delve, distance, type ItemKind, type Pen, type With } from "../delve";
import { find } from "../ui/dom";
import { drawMonster, drawPerson } from "./actors";
import { Camera } from "./camera";
import { Effects } from "./effects";
import { drawCanopy, drawFloor, type Ground } from "./ground";
import { drawLabel, drawPrompt } from "./labels";
import { drawLights } from "./lights";
import { drawMinimap } from "./minimap";
import { Poses } from "./poses";
import { drawFixture, drawLoot, drawShot } from "./things";

/** How far off the screen a thing can be, and its light or its top still show. */
const margin = 90;

/** Draws the world. Each frame is made afresh from the client's view. */
export class Scene {
  readonly camera = new Camera();
  readonly poses: Poses;
  readonly #client: Delve;
  readonly #ground: Ground;
  readonly #effects: Effects;
  readonly #pen = find<HTMLCanvasElement>("#scene").getContext("2d", { alpha: false }) as Pen;
  #spent = new Set<number>(); // the commands whose bolts have landed

  constructor(client: Delve, ground: Ground) {
    this.#client = client;
    this.#ground = ground;
    this.poses = new Poses(client);
    this.#effects = new Effects(client, this.camera);
  }

  draw(now: number): void {
    const [client, pen, { camera }] = [this.#client, this.#pen, this];
    const self = client.entity(client.self);
    const centre = (client.entity(self?.watching?.target ?? 0) ?? self)?.position;
    if (!centre) return;
    const map = this.#ground.maps[client.world.kind];
    // The player stands a little low on the screen, since the top has the panels and the north the sights.
    camera.follow(
      pen.canvas,
      { x: centre.x, y: centre.y - 14 },
      client.world.kind === "hub" ? map?.bounds : undefined,
      now,
    );

    const everything = client.view("position");
    const shown = everything.filter(({ position }) => camera.shows(position, margin));
    shown.sort((a, b) => a.position.y - b.position.y || a.id - b.id);

    pen.reset();
    pen.fillStyle = "#14111f";
    pen.fillRect(0, 0, pen.canvas.width, pen.canvas.height);
    camera.apply(pen);
    drawFloor(pen, this.#ground, client.world, camera.view);
    this.#drawThings(shown, now);
    drawCanopy(pen, this.#ground, client.world, camera.view);
    drawLights(pen, shown, client.world, camera.view, now);

    this.#drawShots();
    for (const e of shown) drawLabel(pen, e, e.id === client.self);
    this.#effects.draw(pen, now);
    const target = usable(client);
    if (target) drawPrompt(pen, `E · ${verbFor(target)}`, target.position);
    drawMinimap(map, everything, centre);
  }

  // The player's bolts fly ahead of the server's word, so one that has met a monster is not shown going on through it.
  #drawShots(): void {
    const client = this.#client;
    const monsters = client.view("monster", "position", "body");
    const spent = new Set<number>();
    for (const shot of client.view("shot", "position", "origin")) {
      const { player, command } = shot.origin;
      const meets = () => monsters.some(({ position, body }) => distance(position, shot.position) < body.radius);
      if (player === client.self && (this.#spent.has(command) || meets())) spent.add(command);
      else drawShot(this.#pen, shot);
    }
    this.#spent = spent;
  }

  #drawThings(things: With<"position">[], now: number): void {
    const pen = this.#pen;
    const outfits = new Map<number, ItemKind[]>();
    for (const { item, parent } of this.#client.view("worn", "item", "parent")) {
      outfits.set(parent.entity, [...(outfits.get(parent.entity) ?? []), item.kind]);
    }
    for (const e of things) {
      const { id, position, fixture, monster } = e;
      if (fixture)
        drawFixture(pen, { ...e, fixture }, this.#ground.tileset, this.#client.world.key === "frostmere", now);
      else if (monster) drawMonster(pen, { ...e, monster }, this.poses.walk(id, position, now), now);
      else if (e.hero || e.resident) drawPerson(pen, e, outfits.get(id) ?? [], this.poses.walk(id, position, now), now);
      else if (e.item || e.coin) drawLoot(pen, e, now);
    }
  }
}
