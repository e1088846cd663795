import { button, keyedList, type Live, make, setText } from "./dom";
import { colourOf, count } from "./format";
import type { Game, WorldReport } from "./responses";

const columnName = (game: Game, sort: number) => game.columns[sort]?.name ?? "other";

function swatch(colour: string): HTMLElement {
  const element = make("i", "swatch");
  element.style.background = colour;
  return element;
}

/** The key to the map's colours. */
export function legend(game: Game): Live<WorldReport> {
  const element = make("div", "legend");
  const show = keyedList<number | "player">(
    element,
    (sort) => sort,
    (sort) => {
      const [colour, name] =
        sort === "player" ? ["#fff", sort] : [colourOf(sort), columnName(game, sort)];
      return [make("span", {}, swatch(colour), name), () => {}];
    },
  );
  const update = ({ chart, players }: WorldReport) => {
    const sorts = new Set(chart.dots.map(([id, , , sort]) => (id in players ? "player" : sort)));
    show([...sorts].sort().reverse());
  };
  return [element, update];
}

export interface EntityList {
  element: HTMLElement;
  /** The component that the listed entities must have, or "". */
  filter: HTMLSelectElement;
  show(report: WorldReport): void;
}

/** Lists a world's entities, including those that have no position on the map. */
export function entityList(game: Game, open: (entity: number) => void): EntityList {
  const filter = make(
    "select",
    { ariaLabel: "With the component" },
    new Option("With any component", ""),
  );
  const options = game.columns.map(({ name, role }) =>
    role === "resource" ? undefined : new Option(name, name),
  );
  filter.append(...options.filter((option) => option !== undefined));
  const rows = make("div", "entities");
  const note = make("p", "note");
  type Row = [id: number, colour: string, name: string];
  const showRows = keyedList<Row>(
    rows,
    (row) => row.join(),
    ([id, colour, name]) => {
      const row = button("", () => open(id));
      row.append(swatch(colour), make("span", "id", name), make("span", "dim", ` #${id}`));
      return [row, () => {}];
    },
  );
  const show = ({ list, players, counts }: WorldReport) => {
    options.forEach((option, i) => {
      // The options must not change while the user is choosing one.
      if (option && document.activeElement !== filter) {
        setText(option, `${option.value} (${count(counts[i] ?? 0)})`);
        option.hidden = !counts[i];
      }
    });
    showRows(
      list.rows.map(({ id, sort }): Row => {
        const player = players[id];
        return player === undefined
          ? [id, colourOf(sort), columnName(game, sort)]
          : [id, "#fff", player];
      }),
    );
    setText(
      note,
      list.matched > list.rows.length
        ? `The first ${list.rows.length} of ${count(list.matched)}.`
        : "",
    );
  };
  return { element: make("div", "scroll", make("div", "tools", filter), rows, note), filter, show };
}
