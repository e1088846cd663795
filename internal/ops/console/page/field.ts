import type { ValueType } from "./answers";
import { button, type Live, make, reasonOf, setText } from "./dom";

/** A value that is edited whole, and the names that lead to it from its component. */
export interface Leaf {
  path: string[];
  type: ValueType;
}

export function leavesOf(type: ValueType, path: string[] = []): Leaf[] {
  if (type.kind !== "struct") return [{ path, type }];
  return (type.fields ?? []).flatMap((field) => leavesOf(field.type, [...path, field.name]));
}

export interface Editing {
  /** Absent if the field can only be read. It is given the component's fields that change. */
  save: ((fields: unknown) => Promise<unknown>) | undefined;
  open(entity: number): void;
}

const isNested = (type: ValueType) => ["list", "array", "optional"].includes(type.kind);

function write(type: ValueType, value: unknown): string {
  if (isNested(type) || typeof value === "object") return JSON.stringify(value);
  return typeof value === "number" && Math.abs(value) >= 0.001 ? `${Number(value.toFixed(4))}` : `${value}`;
}

/** What JavaScript could not hold exactly goes as a string, in which the server also takes a number. */
function read(type: ValueType, text: string): unknown {
  if (isNested(type)) return JSON.parse(text);
  if (type.kind === "bool") return text === "true";
  if (type.kind === "string" || type.kind === "enum") return text;
  return `${Number(text)}` === text.trim() && Number.isFinite(Number(text)) ? Number(text) : text.trim();
}

/** A row that follows its component's value, except while somebody types in it. Enter saves, and Escape gives up. */
export function field(component: string, { path, type }: Leaf, { save, open }: Editing): Live<unknown> {
  const choices = type.kind === "bool" ? ["false", "true"] : type.names;
  const control = choices
    ? make("select", { disabled: !save }, ...choices.map((name) => new Option(name)))
    : make("input", { readOnly: !save, spellcheck: false, autocomplete: "off" });
  control.ariaLabel = [component, ...path].join(".");
  const problem = make("p", { className: "problem", role: "alert" });
  const row = make("div", "field", make("span", {}, path.join(".")), control);
  let current = "";
  if (type.kind === "entity") row.append(button("→", () => Number(current) && open(Number(current))));
  row.append(problem);

  const revert = () => {
    row.classList.remove("typed");
    control.value = current;
    setText(problem, "");
  };
  const commit = async () => {
    try {
      const text = control.value;
      await save?.(path.reduceRight((inner, name) => ({ [name]: inner }), read(type, text)));
      current = text;
      revert();
      control.blur();
    } catch (error) {
      setText(problem, reasonOf(error));
    }
  };
  control.oninput = () => {
    row.classList.add("typed");
    if (choices) commit();
  };
  control.onblur = revert;
  control.onkeydown = (event) => {
    if (event.key === "Escape") control.blur();
    if (event.key === "Enter" && !event.isComposing && row.classList.contains("typed")) commit();
  };
  const update = (value: unknown) => {
    const leaf = path.reduce((outer, name) => (outer as Record<string, unknown>)[name], value);
    current = write(type, leaf);
    if (document.activeElement !== control && control.value !== current) control.value = current;
  };
  return [row, update];
}
