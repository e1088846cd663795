import { OrreryError } from "../error.js";
import { routeAddress } from "../transport/address.js";

/** The server reads at most this many tokens from a request. */
const maxOffered = 256;
const timeoutMs = 10_000;
const firstBackoffMs = 500;
const maxBackoffMs = 16_000;

/**
 * Stores the token of every guest that this browser has been, the newest first. None is ever
 * deleted, since a server that refuses one may only have been started on the wrong data folder.
 *
 * The tokens are in localStorage, which Safari clears after a week. So the server also copies the
 * one in use to a cookie, which lasts.
 */
export class TokenStore {
  /** False if localStorage is missing or blocked. Then nothing is stored. */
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
  save(token: string): void {
    if (!this.usable) return;
    const tokens = new Set([token, ...this.tokens]);
    withStorage((storage) => storage.setItem(this.#key, [...tokens].join(" ")));
    // If this fails, the next visit tries again.
    this.#request([token]).catch(() => {});
  }

  /**
   * Asks the server for the newest token, stored or in the cookie, that belongs to a guest there.
   */
  lookUpGuest(): Promise<string | undefined> {
    return this.#request(this.tokens.slice(0, maxOffered));
  }

  /**
   * Throws if the server does not answer. Treating that as "no guest" would make a new guest, who
   * would replace the one in the cookie. If the server is over its limit, this asks again.
   */
  async #request(tokens: string[], backoffMs = firstBackoffMs): Promise<string | undefined> {
    const url = routeAddress(new URL("..", this.#server), "guest/token", "http");
    try {
      const response = await fetch(url, {
        method: "POST",
        body: JSON.stringify({ profile: this.#profile, tokens }),
        credentials: "include",
        signal: AbortSignal.timeout(timeoutMs),
      });
      if (response.ok) return (await response.json()).token;
      if (response.status === 429 && backoffMs <= maxBackoffMs) {
        await new Promise((resolve) => setTimeout(resolve, backoffMs * (1 + Math.random())));
        return this.#request(tokens, backoffMs * 2);
      }
    } catch {
      // This is reported below, like any other failure.
    }
    throw new OrreryError("lost", `could not connect to ${url}`, true);
  }
}

/**
 * Calls `use` with localStorage, or returns undefined if that fails. It goes through `window`
 * because Node has a global localStorage too, which would make all of a program's bots one player.
 */
function withStorage<R>(use: (storage: Storage) => R): R | undefined {
  try {
    return use(window.localStorage);
  } catch {
    return undefined;
  }
}
