import type { Listing } from "./answers";
import { button, follow, type Live, make, setText } from "./dom";
import { count } from "./format";

export interface Heading<Row> {
  title: string;
  className?: string;
  /** What a click on the title sorts by. */
  sort?: string;
  text?: (row: Row) => string;
  /** Makes the cell's contents, for one that is more than text. */
  cell?: (row: Row) => Live<Row>;
}

export interface TableOptions<Row> {
  headings: Heading<Row>[];
  keyOf: (row: Row) => string;
  empty: string;
  onSort?: (by: string) => void;
}

/** A cell's contents that never change. */
export const fixed = (element: HTMLElement): Live<unknown> => [element, () => {}];

export function table<Row>({ headings, keyOf, empty, onSort }: TableOptions<Row>): Live<Listing<Row>> {
  const titles = headings.map(({ title, className = "", sort }, i) => {
    const choose = () => {
      for (const other of titles) other.ariaSort = other === titles[i] ? "descending" : null;
      onSort?.(sort as string);
    };
    return make("th", { className, scope: "col" }, sort ? button(title, choose) : title);
  }) as HTMLElement[];
  const body = make("tbody");
  const note = make("p", "note");
  const show = follow<Row>(body, keyOf, (first) => {
    const element = make("tr");
    const updates = headings.map(({ className = "", text, cell }) => {
      const box = element.appendChild(make("td", className));
      if (!cell) return (row: Row) => setText(box, text?.(row) ?? "");
      const [contents, update] = cell(first);
      box.append(contents);
      return update;
    });
    return [element, (row) => void updates.map((update) => update(row))];
  });
  return [
    make("div", "scroll", make("table", {}, make("thead", {}, make("tr", {}, ...titles)), body), note),
    ({ rows, matched }) => {
      show(rows);
      const more = matched > rows.length ? `The first ${rows.length} of ${count(matched)}. Filter to find others.` : "";
      setText(note, matched === 0 ? empty : more);
    },
  ];
}

export function badge<Row>(stateOf: (row: Row) => string): Live<Row> {
  const element = make("span", "badge");
  return [
    element,
    (row) => {
      element.dataset.state = stateOf(row);
      setText(element, stateOf(row));
    },
  ];
}
