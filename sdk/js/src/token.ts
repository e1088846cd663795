import { route } from "./address.js";
import { OrreryError } from "./error.js";

const maxOffered = 256; // tokens, which is all that the server reads
const answerWithinMs = 10_000;

/**
 * Keeps the token of every guest that this browser has been, the newest first. None is ever deleted, since a server
 * that refuses one may only have been started on the wrong data folder. They are in localStorage, and the server copies
 * the one in use to a cookie, which Safari does not clear after a week as it does localStorage.
 */
export class TokenStore {
  /** Where localStorage is missing or barred, nothing is kept. */
  readonly usable = withStorage((storage) => storage.length) !== undefined;

  readonly #key: string;
  readonly #server: URL;
  readonly #profile: string;

  /** `server` is the address of the game's WebSocket. */
  constructor(game: string, server: URL, profile: string) {
    this.#key = `orrery:${JSON.stringify([game, server.origin + server.pathname, profile])}`;
    this.#server = server;
    this.#profile = profile;
  }

  get tokens(): string[] {
    return withStorage((storage) => storage.getItem(this.#key)?.split(" ")) ?? [];
  }

  /** Makes a token the newest, and renews its cookie. */
  keep(token: string): void {
    if (!this.usable) return;
    const tokens = new Set([token, ...this.tokens]);
    withStorage((storage) => storage.setItem(this.#key, [...tokens].join(" ")));
    this.#ask([token]).catch(() => {}); // The next visit tries again.
  }

  /** Asks the server for the newest stored token that is still a guest's there. */
  recall(): Promise<string | undefined> {
    return this.#ask(this.tokens.slice(0, maxOffered));
  }

  // No answer is an error, and not "none": a new guest would hide the one in the cookie.
  async #ask(tokens: string[]): Promise<string | undefined> {
    const url = route(new URL("..", this.#server), "guest/token", "http");
    try {
      const response = await fetch(url, {
        method: "POST",
        body: JSON.stringify({ profile: this.#profile, tokens }),
        credentials: "include",
        signal: AbortSignal.timeout(answerWithinMs),
      });
      if (response.ok) return (await response.json()).token;
    } catch {
      // This is reported below, like any other failure.
    }
    throw new OrreryError("lost", `could not connect to ${url}`, true);
  }
}

// By way of window, since Node has a localStorage too, which would make all of a program's bots one player.
function withStorage<R>(use: (storage: Storage) => R): R | undefined {
  try {
    return use(window.localStorage);
  } catch {
    return undefined;
  }
}
