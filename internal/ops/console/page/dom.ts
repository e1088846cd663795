// All text reaches the page as text nodes. The server's policy makes the browser refuse any other way.

type Child = Node | string;
type Tags = HTMLElementTagNameMap;

/** Makes an element. A string in place of its properties is its class. */
export function make<Tag extends keyof Tags>(tag: Tag, is: string | Partial<Tags[Tag]> = {}, ...children: Child[]) {
  const element = Object.assign(document.createElement(tag), typeof is === "string" ? { className: is } : is);
  element.append(...children);
  return element as Tags[Tag];
}

export const button = (label: string, onclick: () => unknown, className = "") =>
  make("button", { type: "button", className, onclick }, label);

/**
 * Has a button ignore the second click of a double click. The first may have been on something that has since gone, and
 * so have put this button under the pointer.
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

export const search = (placeholder: string, oninput: () => void) =>
  make("input", { type: "search", placeholder, ariaLabel: placeholder, maxLength: 500, oninput });

/** Leaves text that has not changed alone, so that it stays selected. */
export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

/** An element, and how to bring it up to date. */
export type Live<Item> = [element: HTMLElement, update: (item: Item) => void];

/** Keeps a parent's children in step with a list. An item keeps its element, so a click or an edit outlasts an update. */
export function follow<Item>(parent: HTMLElement, keyOf: (item: Item) => unknown, create: (item: Item) => Live<Item>) {
  let shown = new Map<unknown, Live<Item>>();
  return (items: Item[]): void => {
    const next = new Map(items.map((item) => [keyOf(item), shown.get(keyOf(item)) ?? create(item)]));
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
  const note = document.body.appendChild(make("p", { className: `toast ${className}`, role: "status" }, text));
  setTimeout(() => note.remove(), 6000);
}

export const reasonOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

export const complain = (error: unknown) => toast(reasonOf(error), "bad");

/** Shows an error until the operator dismisses it, or another toast takes its place. */
export function insist(error: unknown): void {
  document.querySelector(".toast")?.remove();
  const dismiss = singleClick(button("Dismiss", () => note.remove()));
  const note = make(
    "div",
    { className: "toast bad lasting", role: "alert" },
    make("p", "long", reasonOf(error)),
    dismiss,
  );
  document.body.append(note);
}

/** Asks before something is done. The dialog stays, with the error, if that fails. */
export function ask(title: string, verb: string, body: Child[], act: () => Promise<unknown>): void {
  const problem = make("p", { className: "problem", role: "alert" });
  const submit = singleClick(make("button", "primary", verb));
  const cancel = singleClick(button("Cancel", () => dialog.close()));
  const form = make("form", {}, make("h2", {}, title), ...body, problem, make("footer", {}, cancel, submit));
  const dialog = make("dialog", { onclose: () => dialog.remove() }, form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    await act().then(
      () => dialog.close(),
      (error) => setText(problem, reasonOf(error)),
    );
    submit.disabled = false;
  };
  document.body.appendChild(dialog).showModal();
}
