export const find = <T extends HTMLElement>(selector: string) => document.querySelector(selector) as T;

/** Makes an element. Strings become text and never markup, so what players wrote is safe here. */
export function make<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[K] {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

export function button(label: Node | string, onclick: () => void): HTMLButtonElement {
  return Object.assign(make("button", label), { type: "button", onclick });
}

/** Sets an element's text, if that changes it. */
export function setText(selector: string, text: string): void {
  const element = find(selector);
  if (element.textContent !== text) element.textContent = text;
}

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export function clock(seconds: number): string {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

let fading: ReturnType<typeof setTimeout> | undefined;

/** Shows a line for a few seconds, in place of the last. */
export function toast(text: string): void {
  setText("#toast", capitalised(text));
  clearTimeout(fading);
  fading = setTimeout(() => setText("#toast", ""), 2000 + 40 * text.length);
}

/** Tells the player if a command is refused, and why. */
export function attempt(command: Promise<unknown>): void {
  command.catch((error: Error) => toast(error.message));
}
