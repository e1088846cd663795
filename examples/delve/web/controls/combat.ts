import { bearing, type Delve, nearest, type Point } from "../delve";
import type { Poses } from "../scene/poses";

// As in rules/attack.go and rules/shot.go.
const cooldown = 350;
const boltSpeed = 240;

const autoAimRange = 130;

export type Attack = "strike" | "shoot";

/** Says where the player points, if they do. Otherwise an attack goes for the nearest monster. */
export type Aim = () => Point | undefined;

/** Attacks for as long as a button is held, and shows each attack before the server has heard of it. */
export class Combat {
  readonly #client: Delve;
  readonly #poses: Poses;
  #held: { attack: Attack; aim: Aim } | undefined;
  #ready = 0;

  constructor(client: Delve, poses: Poses) {
    this.#client = client;
    this.#poses = poses;
    addEventListener("blur", () => this.release(this.#held?.attack));
  }

  hold(attack: Attack, aim: Aim = () => undefined): void {
    this.#held = { attack, aim };
    this.update(performance.now()); // a tap may be over before the next frame
  }

  release(attack: Attack | undefined): void {
    if (this.#held?.attack === attack) this.#held = undefined;
  }

  update(now: number): void {
    const client = this.#client;
    const self = client.entity(client.self);
    const able = self?.health && client.world.kind !== "hub" && client.state === "connected";
    if (!this.#held || now < this.#ready || !able || !self.position) return;
    this.#ready = now + cooldown;

    const { position } = self;
    const target = this.#held.aim() ?? nearest(client.view("position", "monster"), position, autoAimRange)?.position;
    const angle = target ? bearing(position, target) : this.#poses.of(self.id).angle;
    this.#poses.begin(self.id, this.#held.attack === "strike" ? "blow" : "bolt", angle);
    const sent = this.#held.attack === "strike" ? client.command("strike", { angle }) : this.#shoot(position, angle);
    sent.catch(() => {}); // one that is refused just does not land
  }

  // The bolt flies at once, and the server's takes over from it.
  #shoot(position: Point, angle: number): Promise<void> {
    const velocity = { x: Math.cos(angle) * boltSpeed, y: Math.sin(angle) * boltSpeed };
    return this.#client.command("shoot", { angle }, { spawn: { position, shot: { friendly: true, angle } }, velocity });
  }
}
