import type { Game } from "./answers";
import { call, line, repeat } from "./api";
import { button, make, setText } from "./dom";
import { failureCounter, failuresLink, failuresPage } from "./failures";
import { overview } from "./overview";
import { announce, banPanel, playerPanel } from "./people";
import { forgetToken, keepToken, keptToken } from "./token";
import { worldPage } from "./world";

/** The pages in the header, by the address after `#/`. A page polls until its `life` ends. */
const pages: [address: string, title: string, open: (game: Game, life: AbortSignal) => HTMLElement[]][] = [
  ["", "Worlds", overview],
  ["players", "Players", (_, life) => [playerPanel(life)]],
  ["bans", "Bans", (_, life) => [banPanel(life)]],
  ["failures", "Failures", failuresPage],
];

const logo = () => make("img", { src: "icon.svg", alt: "" });
const trouble = make("p", { className: "trouble", role: "alert" });
let session = new AbortController();

function restart(...contents: HTMLElement[]): AbortSignal {
  session.abort();
  session = new AbortController();
  document.body.replaceChildren(trouble, ...contents);
  return session.signal;
}

function signOut(problem = ""): void {
  forgetToken();
  const token = make("input", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*" });
  const form = make(
    "form",
    "panel sign-in",
    make("h1", {}, logo(), "Orrery console"),
    make("label", {}, "Admin token", token),
    make("p", "dim", "It is the server's --admin-token, or else it is in the file admin-token in its data folder."),
    make("p", { className: "problem", role: "alert" }, problem),
    make("button", "primary", "Sign in"),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    keepToken(token.value.trim());
    start();
  };
  restart(form);
  token.focus();
}

function start(): void {
  if (keptToken()) repeat(restart(), 1000, async () => enter(await call("game")));
  else signOut();
}

function enter(game: Game): void {
  document.title = `${game.name} · Orrery console`;
  const links = pages.map(([address, title]) => make("a", { href: `#/${address}` }, title));
  const tools = make("span", "tools");
  tools.append(
    button("Announce", () => announce()),
    button("Sign out", () => signOut(), "quiet"),
  );
  const main = make("main");
  const life = restart(make("header", "top", logo(), make("b", {}, game.name), make("nav", {}, ...links), tools), main);
  links.find((link) => link.hash === failuresLink)?.append(failureCounter(life));

  let visit = new AbortController();
  let shown: { place: string; choose?: (entity: number) => void } | undefined;
  const route = () => {
    const [, address = "", name = "", entity] = location.hash.split("/");
    const place = `${address}/${name}`;
    if (place !== shown?.place) {
      visit.abort();
      visit = new AbortController();
      const until = AbortSignal.any([life, visit.signal]);
      const page = pages.find(([other]) => other === address);
      const world = address === "world" ? worldPage(game, decoded(name), until) : undefined;
      main.replaceChildren(...(world?.elements ?? (page?.[2] ?? overview)(game, until)));
      for (const [i, link] of links.entries()) link.ariaCurrent = pages[i] === (page ?? pages[0]) ? "page" : null;
      shown = { place, ...world };
    }
    shown.choose?.(Number(entity) || 0);
  };
  addEventListener("hashchange", route, { signal: life });
  route();
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** The link that a server prints has the token after its #, which browsers do not send. It leaves the address at once. */
function takeToken(): boolean {
  const token = /^#([^/].*)/.exec(location.hash)?.[1];
  if (token) {
    history.replaceState(null, "", "#/");
    keepToken(decoded(token));
  }
  return token !== undefined;
}

line.addEventListener("refused", () => keptToken() && signOut("The server did not take that token."));
line.addEventListener("reached", () => setText(trouble, ""));
line.addEventListener("lost", (event) =>
  setText(trouble, event instanceof CustomEvent ? event.detail : "The server cannot be reached. Trying again…"),
);
addEventListener("hashchange", () => takeToken() && start());
takeToken();
start();
