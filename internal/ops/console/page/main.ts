import { call, callEvents, poll } from "./api";
import { button, make, setText } from "./dom";
import { failureCounter, failuresLink, failuresPage } from "./failures";
import { overview } from "./overview";
import { announce, banPanel, playerPanel } from "./players";
import type { Game } from "./responses";
import { currentToken, forgetToken, saveToken } from "./token";
import { worldPage } from "./world";

/**
 * The pages that the header links to, by their address after `#/`. A page polls until its `signal`
 * aborts.
 */
const pages: [
  address: string,
  title: string,
  open: (game: Game, signal: AbortSignal) => HTMLElement[],
][] = [
  ["", "Worlds", overview],
  ["players", "Players", (_, signal) => [playerPanel(signal)]],
  ["bans", "Bans", (_, signal) => [banPanel(signal)]],
  ["failures", "Failures", failuresPage],
];

const logo = () => make("img", { src: "icon.svg", alt: "" });
const connectionBanner = make("p", { className: "trouble", role: "alert" });
let screenController = new AbortController();

/** Replaces the whole screen and stops its polling. Returns the new screen's signal. */
function replaceScreen(...contents: HTMLElement[]): AbortSignal {
  screenController.abort();
  screenController = new AbortController();
  document.body.replaceChildren(connectionBanner, ...contents);
  return screenController.signal;
}

function signOut(problem = ""): void {
  forgetToken();
  const token = make("input", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*" });
  const form = make(
    "form",
    "panel sign-in",
    make("h1", {}, logo(), "Orrery console"),
    make("label", {}, "Admin token", token),
    make(
      "p",
      "dim",
      "It is the server's --admin-token, or else it is in the file admin-token in its data folder.",
    ),
    make("p", { className: "problem", role: "alert" }, problem),
    make("button", "primary", "Sign in"),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    saveToken(token.value.trim());
    start();
  };
  replaceScreen(form);
  token.focus();
}

/** Shows the console once the server has answered, or the sign-in form if there is no token. */
function start(): void {
  if (currentToken()) poll(replaceScreen(), 1000, async () => showConsole(await call("game")));
  else signOut();
}

function showConsole(game: Game): void {
  document.title = `${game.name} · Orrery console`;
  const links = pages.map(([address, title]) => make("a", { href: `#/${address}` }, title));
  const tools = make("span", "tools");
  tools.append(
    button("Announce", () => announce()),
    button("Sign out", () => signOut(), "quiet"),
  );
  const main = make("main");
  const signal = replaceScreen(
    make("header", "top", logo(), make("b", {}, game.name), make("nav", {}, ...links), tools),
    main,
  );
  links.find((link) => link.hash === failuresLink)?.append(failureCounter(signal));

  let pageController = new AbortController();
  let shown: { place: string; select?: (entity: number) => void } | undefined;
  const route = () => {
    const [, address = "", name = "", entity] = location.hash.split("/");
    const place = `${address}/${name}`;
    if (place !== shown?.place) {
      pageController.abort();
      pageController = new AbortController();
      const pageSignal = AbortSignal.any([signal, pageController.signal]);
      const page = pages.find(([other]) => other === address);
      const world = address === "world" ? worldPage(game, tryDecode(name), pageSignal) : undefined;
      const openPage = page?.[2] ?? overview;
      main.replaceChildren(...(world?.elements ?? openPage(game, pageSignal)));
      for (const [i, link] of links.entries()) {
        link.ariaCurrent = pages[i] === (page ?? pages[0]) ? "page" : null;
      }
      shown = { place, ...world };
    }
    shown.select?.(Number(entity) || 0);
  };
  addEventListener("hashchange", route, { signal });
  route();
}

function tryDecode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/**
 * The link that a server prints has the token after its #, which browsers do not send. This saves
 * that token, removes it from the address bar, and reports whether there was one.
 */
function takeTokenFromAddress(): boolean {
  const token = /^#([^/].*)/.exec(location.hash)?.[1];
  if (token) {
    history.replaceState(null, "", "#/");
    saveToken(tryDecode(token));
  }
  return token !== undefined;
}

callEvents.addEventListener("refused", () => {
  if (currentToken()) signOut("The server did not take that token.");
});
callEvents.addEventListener("reached", () => setText(connectionBanner, ""));
callEvents.addEventListener("lost", (event) =>
  setText(
    connectionBanner,
    event instanceof CustomEvent ? event.detail : "The server cannot be reached. Trying again…",
  ),
);
addEventListener("hashchange", () => {
  if (takeTokenFromAddress()) start();
});
takeTokenFromAddress();
start();
