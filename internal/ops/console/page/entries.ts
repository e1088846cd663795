// The parts that the lists on the page of failures share. Their text is long and may be a player's, so an entry wraps
// over several lines where a table would cut it short.

import { button, follow, insist, type Live, make, setText, singleClick, toast } from "./dom";

/** An element whose text follows an item. It is hidden while it has none. */
export function field<Item>(className: string, textOf: (item: Item) => string, tag: "span" | "p" = "span"): Live<Item> {
  const element = make(tag, `field ${className}`);
  return [element, (item) => setText(element, textOf(item))];
}

/** Puts several parts that follow one item in a parent. */
export function combine<Item>(parent: HTMLElement, ...parts: Live<Item>[]): Live<Item> {
  parent.append(...parts.map(([element]) => element));
  return [
    parent,
    (item) => {
      for (const [, update] of parts) update(item);
    },
  ];
}

/** One entry of a list: a line of short facts, what stands at the end of that line, and the lines below. */
export function entry<Item>(facts: Live<Item>[], end: Live<Item>, ...lines: Live<Item>[]): Live<Item> {
  const heading = combine(make("header"), combine(make("div", "facts"), ...facts), end);
  return combine(make("li", "entry"), heading, ...lines);
}

export function entryList<Item>(keyOf: (item: Item) => unknown, create: (item: Item) => Live<Item>): Live<Item[]> {
  const element = make("ul", "entries");
  return [element, follow(element, keyOf, create)];
}

/** Names the player that some code ran for, and its entity. */
export function subjectOf({ player, entity }: { player: string; entity: number }): string {
  return [entity && `entity ${entity}`, player && `player ${player}`].filter(Boolean).join(" · ");
}

/** A button that acts without asking. It tells the operator what `act` returns, or why it failed, and then refreshes. */
export function actionButton(label: string, act: () => Promise<string>, refresh: () => void): HTMLButtonElement {
  const element = button(label, async () => {
    element.disabled = true;
    await act().then(toast, insist);
    element.disabled = false;
    refresh();
  });
  return singleClick(element);
}
