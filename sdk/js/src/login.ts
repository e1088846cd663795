import { type Guest, TokenStore } from "./token.js";

/** Who the player is, and what they ask for. */
export interface LoginOptions {
  /** For the game's `Route`, which chooses the world. */
  params?: Record<string, string> | undefined;
  /** Asks to watch, with no character. */
  spectator?: boolean | undefined;
  /** Names one of this browser's guests, so that two tabs can be two. The default is "". */
  profile?: string | undefined;
  /**
   * An account's token, an earlier `client.token`, or "" for a new guest. A function is asked before each connection.
   * None of them is stored.
   */
  token?: string | (() => string | Promise<string>) | undefined;
  /** Asks that the account of `token` take over the stored guest, with their character. */
  linkGuest?: boolean | undefined;
}

/** Who the player says they are, from one connection to the next. */
export class Login {
  /** Gives the next hello's token, if the game has a function for that. */
  readonly renew: (() => string | Promise<string>) | undefined;

  readonly #options: LoginOptions;
  readonly #store: TokenStore;
  readonly #stored: boolean; // whether the player is the browser's guest
  #token: string | undefined;
  #linking: Guest | undefined; // until the first welcome

  constructor(game: string, server: URL, options: LoginOptions) {
    const { token, params, profile = "", linkGuest } = options;
    this.#options = { ...options, ...(params && { params: { ...params } }) }; // other params would mean another world
    this.#store = new TokenStore(game, server, profile);
    this.#stored = token === undefined;
    if (typeof token === "function") this.renew = token;
    else this.#token = token ?? this.#store.get()?.token;
    if (token && linkGuest) this.#linking = this.#store.get();
  }

  /** The hello's keys. */
  keys(renewed?: string): object {
    const { params, spectator } = this.#options;
    return { token: renewed || this.#token || undefined, guestToken: this.#linking?.token, params, spectator };
  }

  welcome(player: string, token: string): void {
    if (token) this.#token = token;
    if (token && this.#stored) this.#store.set({ token, player });
    // An account that already had a character leaves the guest as it is.
    if (this.#linking?.player === player) this.#store.forget(this.#linking.token);
    this.#linking = undefined;
  }

  /** Gives up the stored guest for a new one, and reports whether there was one to give up. */
  forget(): boolean {
    if (!this.#stored || !this.#token) return false;
    this.#store.forget(this.#token);
    this.#token = undefined;
    return true;
  }
}
