import type { Column, Entity, Game } from "./answers";
import { call, Refusal, repeat } from "./api";
import { ask, button, complain, follow, type Live, make, reasonOf, setText } from "./dom";
import { field, leavesOf } from "./field";
import { count } from "./format";
import { sanctions } from "./people";

/** The entity that holds a world's resources. */
export const resources = 1;

export interface Subject {
  game: Game;
  world: string;
  entity: number;
  open(entity: number): void;
}

type Part = [column: Column, value: unknown];
type Order = (details: object) => Promise<void>;

function card([column]: Part, order: Order, { open }: Subject): Live<Part> {
  const { name: component, editable, role } = column;
  const save = editable ? (fields: unknown) => order({ action: "set", component, fields }) : undefined;
  const fields = leavesOf(column.type).map((leaf) => field(component, leaf, { save, open }));
  const heading = make("header", {}, make("h3", {}, component));
  if (!editable) {
    heading.append(make("span", "dim", role === "input" ? "input" : "read-only"));
  } else if (role === "component") {
    const remove = () => ask(`Remove ${component}?`, "Remove", [], () => order({ action: "remove", component }));
    heading.append(Object.assign(button("×", remove, "quiet"), { ariaLabel: `Remove ${component}` }));
  }
  const element = make("div", "card", heading, ...fields.map(([row]) => row));
  return [element, ([, value]) => void fields.map(([, update]) => update(value))];
}

function adder(order: Order): Live<Column[]> {
  const select = make("select", { ariaLabel: "Add a component" });
  select.onchange = () => {
    order({ action: "add", component: select.value }).catch(complain);
    select.value = "";
  };
  const show = follow<string>(
    select,
    (name) => name,
    (name) => [new Option(name || "Add a component…", name), () => {}],
  );
  return [select, (columns) => show(["", ...columns.map(({ name }) => name)])];
}

/** Shows one entity as it changes, and sends edits to the world's inbox. */
export function inspector(subject: Subject, life: AbortSignal): HTMLElement {
  const { game, world, entity, open } = subject;
  const order: Order = (details) => call("order", { world, entity, ...details }).then(refresh);
  const [who, tools, gone] = [
    make("p", "id"),
    make("div", "tools"),
    make("p", { className: "problem", role: "alert" }),
  ];
  const [cards, children] = [make("div"), make("div", "chips")];
  const held = make("h3");
  const [add, showAddable] = adder(order);
  const showCards = follow<Part>(
    cards,
    ([column]) => column,
    (part) => card(part, order, subject),
  );
  const showChildren = follow<number>(
    children,
    (id) => id,
    (id) => [button(`#${id}`, () => open(id)), () => {}],
  );
  const destroy = () =>
    ask(`Destroy entity ${entity}?`, "Destroy", [make("p", {}, "All that it holds goes with it.")], () =>
      order({ action: "destroy" }),
    );
  const element = make("div", "scroll inspector", who, tools, gone, cards, held, children);

  const show = (answer: Entity) => {
    const has = (column: Column) => Object.hasOwn(answer.components, column.name);
    const shown = game.columns.filter(has).sort((a, b) => Number(b.editable) - Number(a.editable));
    showCards(shown.map((column) => [column, answer.components[column.name]]));
    showChildren(answer.children.rows);
    setText(held, answer.children.matched ? `Holds ${count(answer.children.matched)}` : "");
    setText(who, answer.player);
    if (entity === resources) return;
    showAddable(game.columns.filter((c) => c.editable && c.role === "component" && c.name !== "parent" && !has(c)));
    if (!tools.hasChildNodes()) {
      tools.append(add, answer.player ? sanctions(answer.player) : button("Destroy", destroy, "danger"));
    }
  };
  const refresh: () => void = repeat(life, 250, async () => {
    let problem = "";
    await call("entity", { world, entity }).then(show, (error) => {
      if (!(error instanceof Refusal)) throw error;
      problem = reasonOf(error);
    });
    setText(gone, problem);
    element.classList.toggle("gone", problem !== "");
    return problem ? 1000 : undefined;
  });
  return element;
}
