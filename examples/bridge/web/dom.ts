export const find = <T extends HTMLElement>(selector: string) => document.querySelector(selector) as T;

type Child = Node | string | false | undefined | Child[];
type Attributes = Record<string, string | number | boolean | ((event: Event) => void)>;

/** Makes an element from a tag such as `p.note`. Strings become text, so nothing that a player writes is markup. */
export function h(tag: string, attributes: Attributes = {}, ...children: Child[]): HTMLElement {
  const [name = "", ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") Object.assign(element, { [key]: value });
    else if (value !== false) element.setAttribute(key, value === true ? "" : `${value}`);
  }
  const add = (child: Child): unknown => (Array.isArray(child) ? child.map(add) : child && element.append(child));
  add(children);
  return element;
}

/** Gives an element the content of another, keeping the nodes that it can, so focus, typing and clicks outlast an update. */
export function patch(shown: Element, fresh: Element): void {
  const wanted = [...fresh.childNodes];
  while (shown.childNodes.length > wanted.length) shown.lastChild?.remove();
  for (const [i, next] of wanted.entries()) {
    const old = shown.childNodes[i];
    if (!old) shown.append(next);
    else if (old instanceof HTMLElement && next instanceof HTMLElement && alike(old, next)) update(old, next);
    else if (old instanceof HTMLElement || !old.isEqualNode(next)) old.replaceWith(next);
  }
}

// An element that stands for an entity is never reused for another, or a click could land on the wrong one.
const alike = (a: HTMLElement, b: HTMLElement) => a.tagName === b.tagName && a.dataset.id === b.dataset.id;

function update(old: HTMLElement, next: HTMLElement): void {
  for (const name of old.getAttributeNames()) if (!next.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of next.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  Object.assign(old, { onclick: next.onclick, onsubmit: next.onsubmit });
  patch(old, next);
}
