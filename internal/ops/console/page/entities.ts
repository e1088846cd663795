import type { Game, Survey } from "./answers";
import { button, follow, type Live, make, setText } from "./dom";
import { colourOf, count } from "./format";

const nameOf = (game: Game, sort: number) => game.columns[sort]?.name ?? "other";

function swatch(colour: string): HTMLElement {
  const element = make("i", "swatch");
  element.style.background = colour;
  return element;
}

/** Says what the map's colours stand for. */
export function legend(game: Game): Live<Survey> {
  const element = make("div", "legend");
  const show = follow<number | "player">(
    element,
    (sort) => sort,
    (sort) => {
      const [colour, name] = sort === "player" ? ["#fff", sort] : [colourOf(sort), nameOf(game, sort)];
      return [make("span", {}, swatch(colour), name), () => {}];
    },
  );
  const update = ({ chart, players }: Survey) => {
    const sorts = new Set(chart.dots.map(([id, , , sort]) => (id in players ? "player" : sort)));
    show([...sorts].sort().reverse());
  };
  return [element, update];
}

export interface EntityList {
  element: HTMLElement;
  /** The component that the listed entities must have, or "". */
  filter: HTMLSelectElement;
  show(survey: Survey): void;
}

/** Lists entities, those with no place on the map among them. */
export function entityList(game: Game, open: (entity: number) => void): EntityList {
  const filter = make("select", { ariaLabel: "With the component" }, new Option("With any component", ""));
  const options = game.columns.map(({ name, role }) => (role === "resource" ? undefined : new Option(name, name)));
  filter.append(...options.filter((option) => option !== undefined));
  const [rows, note] = [make("div", "entities"), make("p", "note")];
  type Row = [id: number, colour: string, name: string];
  const showRows = follow<Row>(
    rows,
    (row) => row.join(),
    ([id, colour, name]) => {
      const row = button("", () => open(id));
      row.append(swatch(colour), make("span", "id", name), make("span", "dim", ` #${id}`));
      return [row, () => {}];
    },
  );
  const show = ({ list, players, counts }: Survey) => {
    options.forEach((option, i) => {
      if (option && document.activeElement !== filter) {
        setText(option, `${option.value} (${count(counts[i] ?? 0)})`);
        option.hidden = !counts[i];
      }
    });
    showRows(
      list.rows.map(({ id, sort }): Row => {
        const player = players[id];
        return player === undefined ? [id, colourOf(sort), nameOf(game, sort)] : [id, "#fff", player];
      }),
    );
    setText(note, list.matched > list.rows.length ? `The first ${list.rows.length} of ${count(list.matched)}.` : "");
  };
  return { element: make("div", "scroll", make("div", "tools", filter), rows, note), filter, show };
}
