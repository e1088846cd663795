import type { Delve, Pen, Point } from "../delve";
import type { Camera } from "./camera";
import { write } from "./labels";

const lifetime = 700;
const mostEffects = 100; // a hidden tab draws no frames, and would collect them for ever

/** A number that floats up from a burst of sparks. */
interface Effect {
  at: Point;
  text: string;
  colour: string;
  born: number;
}

/** Feedback for hits, healing and gold. */
export class Effects {
  #all: Effect[] = [];

  constructor(client: Delve, camera: Camera) {
    client.onMessage("hit", ({ change, at }, from) => {
      const colour = change > 0 ? "#7ddb6a" : client.entity(from)?.hero ? "#ff6a6a" : "#fff3c4";
      this.#add(at, change > 0 ? `+${change}` : `${-change}`, colour);
      if (change < 0 && from === client.self) camera.shake();
    });
    const gained = (id: number, gold: number) => {
      const at = client.entity(id)?.position;
      if (at && gold > 0) this.#add(at, `+${gold}`, "#f7d55e");
    };
    client.onChange("delver", ({ id, delver }, before) => gained(id, delver.gold - before.delver.gold));
    client.onChange("purse", ({ id, purse }, before) => gained(id, purse.gold - before.purse.gold));
    client.onEnter(() => this.#all.splice(0));
  }

  draw(pen: Pen, now: number): void {
    this.#all = this.#all.filter(({ born }) => now - born < lifetime);
    for (const { at, text, colour, born } of this.#all) {
      const age = Math.max(0, now - born) / lifetime;
      const spread = 1 - (1 - age) ** 3;
      Object.assign(pen, { fillStyle: colour, globalAlpha: Math.max(0, 1 - 1.6 * age) });
      for (let i = 1; i <= 8; i++) {
        const [angle, reach] = [born + i * 2.4, (8 + i * 1.5) * spread];
        pen.fillRect(at.x + Math.cos(angle) * reach, at.y - 3 + Math.sin(angle) * reach + 8 * age * age, 1.3, 1.3);
      }
      pen.globalAlpha = Math.min(1, 3 - 3 * age);
      write(pen, text, { x: at.x + 9 * Math.sin(born) * spread, y: at.y - 12 - 14 * spread }, colour, 7);
    }
    pen.globalAlpha = 1;
  }

  #add(at: Point, text: string, colour: string): void {
    this.#all = [...this.#all.slice(-mostEffects), { at, text, colour, born: performance.now() }];
  }
}
