import { OrreryError } from "../error.js";
import { TokenStore } from "./token.js";

/** Who the player is, and what they ask to join. */
export interface LoginOptions {
  /** Passed to the game's `Route`, which chooses the world. */
  params?: Record<string, string> | undefined;
  /** Joins as a spectator, without a character. */
  spectator?: boolean | undefined;
  /**
   * Chooses one of this browser's guests, so that two tabs can be two players. The default is "".
   */
  profile?: string | undefined;
  /**
   * An account's token, an earlier `client.token`, or "" for a new guest. If it is a function, it
   * is called before each connection and must return a token. A token given here is never stored.
   * If left out, the player is this browser's stored guest.
   */
  token?:
    | string
    | (() => string | null | undefined | Promise<string | null | undefined>)
    | undefined;
  /** Links this browser's stored guest, with their character, to the account of `token`. */
  linkGuest?: boolean | undefined;
}

/** The player's credentials, kept from one connection to the next. */
export class Login {
  /** Fetches the token for the next hello. It is set only if `options.token` is a function. */
  readonly renew: (() => Promise<string>) | undefined;

  readonly #options: LoginOptions;
  readonly #store: TokenStore;
  /** Whether the game gave no token, so that the player is this browser's stored guest. */
  readonly #isBrowserGuest: boolean;
  #token: string | undefined;
  /** The token that this login last put in the store. */
  #savedToken: string | undefined;
  /** The token of the guest to link to the account. It is cleared by the first welcome. */
  #guestToLink: string | undefined;

  constructor(game: string, server: URL, options: LoginOptions) {
    const { token, params, profile = "" } = options;
    if (token === null) {
      throw new OrreryError("token", "the token is null; leave it out to play as a guest");
    }
    // Copy the params. If the game changed them later, a reconnect would ask for another world.
    this.#options = { ...options, ...(params && { params: { ...params } }) };
    this.#store = new TokenStore(game, server, profile);
    this.#isBrowserGuest = token === undefined;
    if (typeof token !== "function") {
      this.#token = token ?? this.#store.tokens[0];
      return;
    }
    this.renew = async () => {
      const fresh = await token();
      // A hello with no token would make a new guest.
      if (!fresh) throw new Error("the token function gave none");
      return fresh;
    };
  }

  /**
   * Whether `lookUpGuest` must run before the first connection. It must if localStorage has no
   * guest, since the cookie may have one, and before linking, so that the right guest is linked.
   */
  get needsGuestLookup(): boolean {
    const { token, linkGuest } = this.#options;
    if (!this.#store.usable) return false;
    return this.#isBrowserGuest ? !this.#token : Boolean(token && linkGuest);
  }

  /**
   * Asks the server which of this browser's guests it knows. If none, the player is a new guest.
   */
  async lookUpGuest(): Promise<void> {
    const guest = await this.#store.lookUpGuest();
    if (this.#isBrowserGuest) this.#token = guest;
    else this.#guestToLink = guest;
  }

  /**
   * Replaces a stored token that the server refused, without deleting it from the store. Reports
   * whether there is something else to try.
   */
  async fallBack(): Promise<boolean> {
    const refused = this.#token;
    if (!this.#isBrowserGuest || !refused || !this.#store.usable) return false;
    await this.lookUpGuest();
    return this.#token !== refused;
  }

  /** Returns the login's fields of a hello. `renewed` is the result of `renew`, if that is set. */
  helloFields(renewed?: string): object {
    const { params, spectator } = this.#options;
    return {
      token: renewed || this.#token || undefined,
      guestToken: this.#guestToLink,
      params,
      spectator,
    };
  }

  /** Takes the token from a welcome, which is "" if the player is not a guest. */
  welcome(token: string): void {
    this.#guestToLink = undefined;
    if (!token) return;
    this.#token = token;
    if (this.#isBrowserGuest && token !== this.#savedToken) this.#store.save(token);
    this.#savedToken = token;
  }
}
