import { CallError, call, poll } from "./api";
import {
  button,
  confirmDialog,
  keyedList,
  type Live,
  make,
  messageOf,
  setText,
  showError,
} from "./dom";
import { fieldEditor, leavesOf } from "./field-editor";
import { count } from "./format";
import { moderationButtons } from "./players";
import type { Column, Entity, Game } from "./responses";

/** The id of the entity that holds a world's resources. */
export const resourceHolder = 1;

export interface InspectorTarget {
  game: Game;
  world: string;
  entity: number;
  open(entity: number): void;
}

type Component = [column: Column, value: unknown];
type SendEdit = (details: object) => Promise<void>;

function componentCard(
  [column]: Component,
  sendEdit: SendEdit,
  { open }: InspectorTarget,
): Live<Component> {
  const { name: component, editable, role } = column;
  const save = editable
    ? (fields: unknown) => sendEdit({ action: "set", component, fields })
    : undefined;
  const fields = leavesOf(column.type).map((leaf) => fieldEditor(component, leaf, { save, open }));
  const heading = make("header", {}, make("h3", {}, component));
  if (!editable) {
    heading.append(make("span", "dim", role === "input" ? "input" : "read-only"));
  } else if (role === "component") {
    const remove = () =>
      confirmDialog(`Remove ${component}?`, "Remove", [], () =>
        sendEdit({ action: "remove", component }),
      );
    heading.append(
      Object.assign(button("×", remove, "quiet"), { ariaLabel: `Remove ${component}` }),
    );
  }
  const element = make("div", "card", heading, ...fields.map(([row]) => row));
  const updateFields = ([, value]: Component) => {
    for (const [, update] of fields) update(value);
  };
  return [element, updateFields];
}

function addComponentMenu(sendEdit: SendEdit): Live<Column[]> {
  const select = make("select", { ariaLabel: "Add a component" });
  select.onchange = () => {
    sendEdit({ action: "add", component: select.value }).catch(showError);
    select.value = "";
  };
  const show = keyedList<string>(
    select,
    (name) => name,
    (name) => [new Option(name || "Add a component…", name), () => {}],
  );
  return [select, (columns) => show(["", ...columns.map(({ name }) => name)])];
}

/** Shows one entity as it changes, and sends edits to the world's inbox. */
export function inspector(target: InspectorTarget, signal: AbortSignal): HTMLElement {
  const { game, world, entity, open } = target;
  const sendEdit: SendEdit = (details) =>
    call("order", { world, entity, ...details }).then(refresh);
  const playerLabel = make("p", "id");
  const tools = make("div", "tools");
  const problemText = make("p", { className: "problem", role: "alert" });
  const cards = make("div");
  const children = make("div", "chips");
  const childrenHeading = make("h3");
  const [add, showAddable] = addComponentMenu(sendEdit);
  const showCards = keyedList<Component>(
    cards,
    ([column]) => column,
    (value) => componentCard(value, sendEdit, target),
  );
  const showChildren = keyedList<number>(
    children,
    (id) => id,
    (id) => [button(`#${id}`, () => open(id)), () => {}],
  );
  const destroy = () =>
    confirmDialog(
      `Destroy entity ${entity}?`,
      "Destroy",
      [make("p", {}, "All that it holds goes with it.")],
      () => sendEdit({ action: "destroy" }),
    );
  const element = make(
    "div",
    "scroll inspector",
    playerLabel,
    tools,
    problemText,
    cards,
    childrenHeading,
    children,
  );

  const show = (response: Entity) => {
    const has = (column: Column) => Object.hasOwn(response.components, column.name);
    const shown = game.columns.filter(has).sort((a, b) => Number(b.editable) - Number(a.editable));
    showCards(shown.map((column) => [column, response.components[column.name]]));
    showChildren(response.children.rows);
    setText(
      childrenHeading,
      response.children.matched ? `Holds ${count(response.children.matched)}` : "",
    );
    setText(playerLabel, response.player);
    if (entity === resourceHolder) return;
    const canAdd = (column: Column) =>
      column.editable && column.role === "component" && column.name !== "parent" && !has(column);
    showAddable(game.columns.filter(canAdd));
    if (!tools.hasChildNodes()) {
      tools.append(
        add,
        response.player ? moderationButtons(response.player) : button("Destroy", destroy, "danger"),
      );
    }
  };
  const refresh: () => void = poll(signal, 250, async () => {
    let problem = "";
    await call("entity", { world, entity }).then(show, (error) => {
      if (!(error instanceof CallError)) throw error;
      problem = messageOf(error);
    });
    setText(problemText, problem);
    element.classList.toggle("gone", problem !== "");
    return problem ? 1000 : undefined;
  });
  return element;
}
