export const find = <T extends HTMLElement>(selector: string) => document.querySelector(selector) as T;

export const make = (tag: string, text: string) => Object.assign(document.createElement(tag), { textContent: text });

/** Covers the meadow with the reason that play is over. */
export const notify = (error: Error) => find("#notice").replaceChildren(error.message);

/** Puts a line over the meadow, in place of the last. A brief one fades. */
export function banner(text: string, className: "brief" | "" = ""): void {
  find("#banner").replaceChildren(Object.assign(make("p", text), { className }));
}
