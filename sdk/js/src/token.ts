export interface Guest {
  token: string;
  /** By this id a welcome shows that an account has taken the guest over. */
  player?: string | undefined;
}

/** Keeps one guest in localStorage. Where that is missing, barred or full, it keeps nothing. */
export class TokenStore {
  readonly #key: string;

  constructor(game: string, server: URL, profile: string) {
    this.#key = `orrery:${JSON.stringify([game, server.origin + server.pathname, profile])}`;
  }

  get(): Guest | undefined {
    const [token, player] = withStorage((storage) => storage.getItem(this.#key))?.split(" ") ?? [];
    return token ? { token, player } : undefined;
  }

  set({ token, player }: Guest): void {
    withStorage((storage) => storage.setItem(this.#key, `${token} ${player}`));
  }

  /** Spares another token, which a second tab may have stored meanwhile. */
  forget(token: string): void {
    if (this.get()?.token === token) withStorage((storage) => storage.removeItem(this.#key));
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
