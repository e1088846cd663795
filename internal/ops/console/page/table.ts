import { button, keyedList, type Live, make, setText } from "./dom";
import { count } from "./format";
import type { Listing } from "./responses";

export interface TableColumn<Row> {
  title: string;
  className?: string;
  /** The key to sort by when the title is clicked. */
  sort?: string;
  text?: (row: Row) => string;
  /** Creates the contents of a cell that is more than text. */
  cell?: (row: Row) => Live<Row>;
}

export interface TableOptions<Row> {
  columns: TableColumn<Row>[];
  keyOf: (row: Row) => string;
  /** The text to show when there are no rows. */
  empty: string;
  onSort?: (by: string) => void;
}

/** Wraps an element that never needs updating. */
export const constant = (element: HTMLElement): Live<unknown> => [element, () => {}];

export function table<Row>({
  columns,
  keyOf,
  empty,
  onSort,
}: TableOptions<Row>): Live<Listing<Row>> {
  const titles = columns.map(({ title, className = "", sort }, i) => {
    const choose = () => {
      for (const other of titles) other.ariaSort = other === titles[i] ? "descending" : null;
      onSort?.(sort as string);
    };
    return make("th", { className, scope: "col" }, sort ? button(title, choose) : title);
  }) as HTMLElement[];
  const body = make("tbody");
  const note = make("p", "note");
  const show = keyedList<Row>(body, keyOf, (firstRow) => {
    const element = make("tr");
    const updates = columns.map(({ className = "", text, cell }) => {
      const box = element.appendChild(make("td", className));
      if (!cell) return (row: Row) => setText(box, text?.(row) ?? "");
      const [contents, update] = cell(firstRow);
      box.append(contents);
      return update;
    });
    const updateRow = (row: Row) => {
      for (const update of updates) update(row);
    };
    return [element, updateRow];
  });
  return [
    make(
      "div",
      "scroll",
      make("table", {}, make("thead", {}, make("tr", {}, ...titles)), body),
      note,
    ),
    ({ rows, matched }) => {
      show(rows);
      const more =
        matched > rows.length
          ? `The first ${rows.length} of ${count(matched)}. Filter to find others.`
          : "";
      setText(note, matched === 0 ? empty : more);
    },
  ];
}

/** A coloured label for a state. The style sheet chooses the colour by `data-state`. */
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
