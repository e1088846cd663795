// All text reaches the page as text nodes. The server's content security policy makes the browser
// refuse HTML strings.

type Child = Node | string;
type Tags = HTMLElementTagNameMap;

/** Creates an element. If `properties` is a string, it is the class name. */
export function make<Tag extends keyof Tags>(
  tag: Tag,
  properties: string | Partial<Tags[Tag]> = {},
  ...children: Child[]
) {
  const assigned = typeof properties === "string" ? { className: properties } : properties;
  const element = Object.assign(document.createElement(tag), assigned);
  element.append(...children);
  return element as Tags[Tag];
}

export const button = (label: string, onclick: () => unknown, className = "") =>
  make("button", { type: "button", className, onclick }, label);

/**
 * Makes a button ignore the second click of a double click. The first click may have removed
 * something else, and so have moved this button under the pointer.
 */
export function singleClick(element: HTMLButtonElement): HTMLButtonElement {
  const ignoreRepeat = (event: MouseEvent) => {
    if (event.detail < 2) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  element.addEventListener("click", ignoreRepeat, { capture: true });
  return element;
}

export const panel = (title: string, tools: Child[], ...body: Child[]) =>
  make(
    "section",
    { className: "panel", ariaLabel: title },
    make("header", {}, make("h2", {}, title), ...tools),
    ...body,
  );

export const searchBox = (placeholder: string, oninput: () => void) =>
  make("input", { type: "search", placeholder, ariaLabel: placeholder, maxLength: 500, oninput });

/** Sets an element's text only if it has changed, so that the user's selection survives. */
export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

/** An element, and a function that updates it to show an item. The page is built from these. */
export type Live<Item> = [element: HTMLElement, update: (item: Item) => void];

/**
 * Returns a function that makes a parent's children match a list of items. An item with the same
 * key keeps its element, so that a click or an edit in progress survives an update.
 */
export function keyedList<Item>(
  parent: HTMLElement,
  keyOf: (item: Item) => unknown,
  create: (item: Item) => Live<Item>,
) {
  let shown = new Map<unknown, Live<Item>>();
  return (items: Item[]): void => {
    const next = new Map(
      items.map((item) => [keyOf(item), shown.get(keyOf(item)) ?? create(item)]),
    );
    for (const [key, [element]] of shown) if (!next.has(key)) element.remove();
    items.forEach((item, i) => {
      const [element, update] = next.get(keyOf(item)) as Live<Item>;
      if (parent.children[i] !== element) parent.insertBefore(element, parent.children[i] ?? null);
      update(item);
    });
    shown = next;
  };
}

export function toast(text: string, className = ""): void {
  document.querySelector(".toast")?.remove();
  const note = document.body.appendChild(
    make("p", { className: `toast ${className}`, role: "status" }, text),
  );
  setTimeout(() => note.remove(), 6000);
}

export const messageOf = (error: unknown) =>
  error instanceof Error ? error.message : String(error);

export const showError = (error: unknown) => toast(messageOf(error), "bad");

/** Shows an error until the operator dismisses it, or another toast takes its place. */
export function showLastingError(error: unknown): void {
  document.querySelector(".toast")?.remove();
  const dismiss = singleClick(button("Dismiss", () => note.remove()));
  const note = make(
    "div",
    { className: "toast bad lasting", role: "alert" },
    make("p", "long", messageOf(error)),
    dismiss,
  );
  document.body.append(note);
}

/**
 * Asks for confirmation and then runs `act`. If that fails, the dialog stays open with the error.
 */
export function confirmDialog(
  title: string,
  verb: string,
  body: Child[],
  act: () => Promise<unknown>,
): void {
  const problem = make("p", { className: "problem", role: "alert" });
  const submit = singleClick(make("button", "primary", verb));
  const cancel = singleClick(button("Cancel", () => dialog.close()));
  const form = make(
    "form",
    {},
    make("h2", {}, title),
    ...body,
    problem,
    make("footer", {}, cancel, submit),
  );
  const dialog = make("dialog", { onclose: () => dialog.remove() }, form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    await act().then(
      () => dialog.close(),
      (error) => setText(problem, messageOf(error)),
    );
    submit.disabled = false;
  };
  document.body.appendChild(dialog).showModal();
}
