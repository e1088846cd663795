import { connect, type Entity } from "orrery";
import { find, h } from "./dom";
import { type Commands, type Components, game, type Types } from "./game.gen";

export type With<K extends keyof Components> = Entity<Types, K>;
export type Station = Components["station"];

/** Shows a line at the foot of the page. A brief one fades. */
export function notify(text: string, brief = false): void {
  find("#notice").replaceChildren(text && h(brief ? "span.brief" : "span", {}, text));
}

// The browser keeps a player for each profile, so another # in the address is another one.
const profile = location.hash.slice(1);
export const addPlayer = () => open(`#${Date.now().toString(36)}`, "_blank", "noopener");
addEventListener("hashchange", () => location.reload());

const joining = connect(game, { profile });
joining.catch((error) => notify(error.message));
export const client = await joining;
client.onState((state) => notify(state === "reconnecting" ? "Reconnecting…" : ""));
client.onClose((error) => notify(error.message));

export function send<K extends keyof Commands>(name: K, value: Commands[K]): void {
  client.command(name, value).catch((error) => notify(error.message, true));
}

export function button<K extends keyof Commands>(label: string, name: K, value: Commands[K], more = {}): HTMLElement {
  return h("button", { type: "button", onclick: () => send(name, value), ...more }, label);
}
