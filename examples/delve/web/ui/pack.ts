import { items } from "../art/items";
import { blank } from "../art/sprite";
import { type Delve, distance, type ItemKind, itemsIn, type With } from "../delve";
import { attempt, button, find, make } from "./dom";

const counterReach = 60;
const unwearable: ItemKind[] = ["potion", "bag", "book", "gem"];

const nameOf = ({ item, name }: With<"item">) => name?.text ?? item.kind;

/** The inventory, and by the keeper also the locker and the shop. */
export class Pack {
  readonly #client: Delve;
  readonly #panel = find<HTMLDialogElement>("#pack");
  #chosen = 0;
  #shown = "";

  constructor(client: Delve) {
    this.#client = client;
    client.onUpdate(() => this.#refresh());
    client.onEnter(({ cause }) => cause === "newWorld" && this.toggle(false));
  }

  toggle(open = !this.#panel.open): void {
    this.#panel.open = open;
    this.#chosen = 0;
    this.#refresh();
  }

  // Builds the panel anew, but only if it would differ, or a button could vanish in the middle of a click.
  #refresh(): void {
    if (!this.#panel.open) return;
    const client = this.#client;
    const here = client.entity(client.self)?.position;
    const keeper = client
      .view("wares", "position")
      .find(({ position }) => here && distance(position, here) < counterReach);
    const own = client.view("item", "parent").filter(({ parent, worn }) => !worn || parent.entity === client.self);
    const state = JSON.stringify([own, keeper?.id, this.#chosen]);
    if (state === this.#shown) return;
    this.#shown = state;

    const chosen = own.find(({ id }) => id === this.#chosen);
    const sections = [this.#holder("Carried", client.self, chosen)];
    const [locker] = client.view("locker");
    if (keeper && locker) sections.push(this.#holder("Locker", locker.id, chosen), this.#shop(keeper));
    find("#holders").replaceChildren(...sections);
    find("#verbs").replaceChildren(...(chosen ? this.#verbs(chosen, Boolean(keeper)) : [make("p", "Choose a thing.")]));
  }

  #holder(title: string, id: number, chosen: With<"item" | "parent"> | undefined): HTMLElement {
    const held = itemsIn(this.#client, id);
    const header = make("header", title);
    if (chosen && chosen.parent.entity !== id) {
      header.append(button("Put here", () => attempt(this.#client.command("put", { item: chosen.id, into: id }))));
    }
    const slots = held.map((e) => {
      const choose = slot(e.item.kind, nameOf(e), e.worn ? "worn" : e.loot ? "new" : "", () => {
        this.#chosen = e.id;
        this.#refresh();
      });
      return Object.assign(choose, { ariaPressed: `${e.id === chosen?.id}` });
    });
    const bags = held.filter(({ item }) => item.kind === "bag").map((bag) => this.#holder("Bag", bag.id, chosen));
    return section(title, header, slots, bags);
  }

  #shop({ wares }: With<"wares">): HTMLElement {
    const slots = wares.offers.map(({ kind, price }) =>
      slot(kind, `Buy ${kind}, ${price} gold`, `${price}`, () => attempt(this.#client.command("buy", { kind }))),
    );
    return section("For sale", make("header", "For sale"), slots, []);
  }

  #verbs(e: With<"item">, atCounter: boolean): HTMLElement[] {
    const [client, { id, item, worn }] = [this.#client, e];
    const verbs: [offered: boolean, label: string, send: () => Promise<void>][] = [
      [true, "Look", () => client.command("look", { at: id })],
      [item.kind === "potion", "Drink", () => client.command("use", { target: id })],
      [item.kind === "book", "Read", () => client.command("read", { book: id })],
      [
        !unwearable.includes(item.kind),
        worn ? "Take off" : "Wear",
        () => client.command("equip", { item: id, on: !worn }),
      ],
      [true, "Drop", () => client.command("drop", { item: id })],
      [atCounter, "Sell", () => client.command("sell", { item: id })],
    ];
    const offered = verbs.filter(([offered]) => offered);
    return [make("p", nameOf(e)), ...offered.map(([, label, send]) => button(label, () => attempt(send())))];
  }
}

function section(title: string, header: HTMLElement, slots: HTMLElement[], bags: HTMLElement[]): HTMLElement {
  const row = Object.assign(make("div", ...slots), { className: "slots" });
  return Object.assign(make("section", header, row, ...bags), { ariaLabel: title });
}

function slot(kind: ItemKind, label: string, note: string, onclick: () => void): HTMLButtonElement {
  const { width, height } = items[kind];
  const icon = blank(width, height);
  icon.drawImage(items[kind], 0, 0);
  Object.assign(icon.canvas, { className: "icon", style: `width: ${3 * width}px` });
  const element = Object.assign(button(icon.canvas, onclick), { title: label, ariaLabel: label });
  element.append(make("small", note));
  return element;
}
