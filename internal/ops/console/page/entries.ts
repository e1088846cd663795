// The building blocks of the lists on the failures page. Their text is long and may come from a
// player, so an entry wraps over several lines where a table would cut it short.

import {
  button,
  keyedList,
  type Live,
  make,
  setText,
  showLastingError,
  singleClick,
  toast,
} from "./dom";

/** An element that shows some text of an item. It is hidden while that text is empty. */
export function textField<Item>(
  className: string,
  textOf: (item: Item) => string,
  tag: "span" | "p" = "span",
): Live<Item> {
  const element = make(tag, `field ${className}`);
  return [element, (item) => setText(element, textOf(item))];
}

/** Appends several live parts to a parent, and updates them all with the same item. */
export function combine<Item>(parent: HTMLElement, ...parts: Live<Item>[]): Live<Item> {
  parent.append(...parts.map(([element]) => element));
  return [
    parent,
    (item) => {
      for (const [, update] of parts) update(item);
    },
  ];
}

/** One entry of a list: a heading of short `facts`, with `end` at its right, and `lines` below. */
export function entry<Item>(
  facts: Live<Item>[],
  end: Live<Item>,
  ...lines: Live<Item>[]
): Live<Item> {
  const heading = combine(make("header"), combine(make("div", "facts"), ...facts), end);
  return combine(make("li", "entry"), heading, ...lines);
}

export function entryList<Item>(
  keyOf: (item: Item) => unknown,
  create: (item: Item) => Live<Item>,
): Live<Item[]> {
  const element = make("ul", "entries");
  return [element, keyedList(element, keyOf, create)];
}

/** Describes the entity and the player that some game code ran for. */
export function subjectOf({ player, entity }: { player: string; entity: number }): string {
  return [entity && `entity ${entity}`, player && `player ${player}`].filter(Boolean).join(" · ");
}

/**
 * A button that needs no confirmation. It shows the text that `act` returns, or its error, and then
 * calls `refresh`.
 */
export function actionButton(
  label: string,
  act: () => Promise<string>,
  refresh: () => void,
): HTMLButtonElement {
  const element = button(label, async () => {
    element.disabled = true;
    await act().then(toast, showLastingError);
    element.disabled = false;
    refresh();
  });
  return singleClick(element);
}
