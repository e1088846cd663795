import { OrreryError } from "./error.js";
import { TokenStore } from "./token.js";

/** Who the player is, and what they ask for. */
export interface LoginOptions {
  /** For the game's `Route`, which chooses the world. */
  params?: Record<string, string> | undefined;
  /** Asks to watch, with no character. */
  spectator?: boolean | undefined;
  /** Names one of this browser's guests, so that two tabs can be two. The default is "". */
  profile?: string | undefined;
  /**
   * An account's token, an earlier `client.token`, or "" for a new guest. A function is asked before each connection,
   * and it is an error if it gives no token. None of them is stored.
   */
  token?: string | (() => string | null | undefined | Promise<string | null | undefined>) | undefined;
  /** Asks that the account of `token` take over the stored guest, with their character. */
  linkGuest?: boolean | undefined;
}

/** Who the player says they are, from one connection to the next. */
export class Login {
  /** Gives the next hello's token, if the game has a function for that. */
  readonly renew: (() => Promise<string>) | undefined;

  readonly #options: LoginOptions;
  readonly #store: TokenStore;
  readonly #stored: boolean; // whether the player is the browser's guest
  #token: string | undefined;
  #kept: string | undefined; // The token that this login last put in the store.
  #linking: string | undefined; // The guest's token, until the first welcome.

  constructor(game: string, server: URL, options: LoginOptions) {
    const { token, params, profile = "" } = options;
    if (token === null) throw new OrreryError("token", "the token is null; leave it out to play as a guest");
    this.#options = { ...options, ...(params && { params: { ...params } }) }; // other params would mean another world
    this.#store = new TokenStore(game, server, profile);
    this.#stored = token === undefined;
    if (typeof token !== "function") {
      this.#token = token ?? this.#store.tokens[0];
      return;
    }
    this.renew = async () => {
      const fresh = await token();
      if (!fresh) throw new Error("the token function gave none"); // A hello with no token makes a new guest.
      return fresh;
    };
  }

  /** Whether to `recall` before the first connection: localStorage has no guest, or a link could take the wrong one. */
  get mustRecall(): boolean {
    const { token, linkGuest } = this.#options;
    return this.#store.usable && (this.#stored ? !this.#token : Boolean(token && linkGuest));
  }

  /** Asks the server which of this browser's guests it knows. With none, the player will be a new guest. */
  async recall(): Promise<void> {
    const guest = await this.#store.recall();
    if (this.#stored) this.#token = guest;
    else this.#linking = guest;
  }

  /** Gives up a stored token that was refused, for this login alone. Reports whether there is anything else to try. */
  async fallBack(): Promise<boolean> {
    const refused = this.#token;
    if (!this.#stored || !refused || !this.#store.usable) return false;
    await this.recall();
    return this.#token !== refused;
  }

  /** The hello's keys. */
  keys(renewed?: string): object {
    const { params, spectator } = this.#options;
    return { token: renewed || this.#token || undefined, guestToken: this.#linking, params, spectator };
  }

  welcome(token: string): void {
    this.#linking = undefined;
    if (!token) return;
    this.#token = token;
    if (this.#stored && token !== this.#kept) this.#store.keep(token);
    this.#kept = token;
  }
}
