import { button, type Live, make, messageOf, setText } from "./dom";
import type { ValueType } from "./responses";

/** A field that is edited as one value, and the path of field names from its component to it. */
export interface Leaf {
  path: string[];
  type: ValueType;
}

export function leavesOf(type: ValueType, path: string[] = []): Leaf[] {
  if (type.kind !== "struct") return [{ path, type }];
  return (type.fields ?? []).flatMap((field) => leavesOf(field.type, [...path, field.name]));
}

export interface EditorActions {
  /** Saves the changed fields of the component. It is undefined if the field is read-only. */
  save: ((fields: unknown) => Promise<unknown>) | undefined;
  /** Opens another entity in the inspector. */
  open(entity: number): void;
}

const isNested = (type: ValueType) => ["list", "array", "optional"].includes(type.kind);

function formatValue(type: ValueType, value: unknown): string {
  if (isNested(type) || typeof value === "object") return JSON.stringify(value);
  const canRound = typeof value === "number" && Math.abs(value) >= 0.001;
  return canRound ? `${Number(value.toFixed(4))}` : `${value}`;
}

/**
 * Parses what the user typed. A number that JavaScript cannot hold exactly stays a string, which
 * the server also accepts.
 */
function parseValue(type: ValueType, text: string): unknown {
  if (isNested(type)) return JSON.parse(text);
  if (type.kind === "bool") return text === "true";
  if (type.kind === "string" || type.kind === "enum") return text;
  const number = Number(text);
  const isExact = `${number}` === text.trim() && Number.isFinite(number);
  return isExact ? number : text.trim();
}

/**
 * A row that shows one field, and keeps up with its value except while the user is editing it.
 * Enter saves the edit, and Escape discards it.
 */
export function fieldEditor(
  component: string,
  { path, type }: Leaf,
  { save, open }: EditorActions,
): Live<unknown> {
  const choices = type.kind === "bool" ? ["false", "true"] : type.names;
  const control = choices
    ? make("select", { disabled: !save }, ...choices.map((name) => new Option(name)))
    : make("input", { readOnly: !save, spellcheck: false, autocomplete: "off" });
  control.ariaLabel = [component, ...path].join(".");
  const problem = make("p", { className: "problem", role: "alert" });
  const row = make("div", "field", make("span", {}, path.join(".")), control);
  let current = "";
  if (type.kind === "entity") {
    const openTarget = () => {
      if (Number(current)) open(Number(current));
    };
    row.append(button("→", openTarget));
  }
  row.append(problem);

  const revert = () => {
    row.classList.remove("typed");
    control.value = current;
    setText(problem, "");
  };
  const commit = async () => {
    try {
      const text = control.value;
      // Wrap the value in an object for each name in the path, as in { a: { b: value } }.
      const fields = path.reduceRight((inner, name) => ({ [name]: inner }), parseValue(type, text));
      await save?.(fields);
      current = text;
      revert();
      control.blur();
    } catch (error) {
      setText(problem, messageOf(error));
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
    current = formatValue(type, leaf);
    if (document.activeElement !== control && control.value !== current) control.value = current;
  };
  return [row, update];
}
