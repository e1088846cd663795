import { type Delve, nearest, type Point, potions, type With } from "../delve";
import { attempt, find, toast } from "../ui/dom";
import type { Pack } from "../ui/pack";

/** A little short of the server's, so that what is offered is not then refused. */
const reach = 28;

/** What a key, a click or a touch can ask for, besides walking and attacking. */
export interface Actions {
  use(): void;
  drink(): void;
  pack(): void;
  /** Looks at what is at a point, or else at what is nearest to the player. */
  look(at?: Point): void;
}

/** What using something would do, or undefined if nothing. */
export function verbFor({ item, resident, fixture, name }: With<"position">): string | undefined {
  if (item) return `Pick up ${name?.text ?? item.kind}`;
  if (resident) return { villager: "Talk", keeper: "Shop and locker", warden: "Join a run" }[resident.role];
  if (fixture?.kind === "door") return fixture.open ? "Shut" : "Open";
  const verbs: Record<string, string> = {
    chest: "Open",
    lever: "Pull",
    portcullis: "Lift",
    gate: "Step through",
    noticeboard: "Read",
  };
  return fixture && !fixture.open ? verbs[fixture.kind] : undefined;
}

/** The thing that the use key is for just now. A villager who strolls by does not get in the way. */
export function usable(client: Delve): With<"position"> | undefined {
  const self = client.entity(client.self);
  if (!self?.health || !self.position) return undefined;
  const things = client.view("position").filter(verbFor);
  const important = things.filter(({ resident }) => resident?.role !== "villager");
  return nearest(important, self.position, reach) ?? nearest(things, self.position, reach);
}

export function interactions(client: Delve, pack: Pack): Actions {
  return {
    pack: () => pack.toggle(),
    use() {
      const target = usable(client);
      if (target?.item) attempt(client.command("pickUp", { item: target.id }));
      else if (target?.fixture?.kind === "noticeboard") find<HTMLDialogElement>("#board").show();
      else if (target) attempt(client.command("use", { target: target.id }));
      if (target?.wares) pack.toggle(true);
    },
    drink() {
      const [potion] = potions(client);
      if (potion) attempt(client.command("use", { target: potion.id }));
      else toast("you have no potion");
    },
    look(at) {
      const others = client.view("position").filter(({ id, shot }) => id !== client.self && !shot);
      const from = at ?? client.entity(client.self)?.position;
      const target = from && nearest(others, from, at ? 14 : 60);
      if (target) attempt(client.command("look", { at: target.id }));
    },
  };
}
