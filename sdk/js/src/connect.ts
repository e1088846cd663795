import { route } from "./address.js";
import { Client } from "./client.js";
import type { OrreryError } from "./error.js";
import type { Game, Types } from "./game.js";
import { Link, now } from "./link.js";
import { Login, type LoginOptions } from "./login.js";
import type { Session } from "./session.js";
import type { Transport } from "./socket.js";

/** Where and how `connect` joins a game. */
export interface Options extends LoginOptions {
  /** The address of the game's server, such as "https://example.com/play". The default is the folder of this page. */
  url?: string | URL | undefined;
  /** How long to go on trying to reconnect, in milliseconds. The default is two minutes, and 0 never tries. */
  patience?: number | undefined;
  /** Forces one. By default the client uses WebTransport where it works, and otherwise WebSocket. */
  transport?: Transport | undefined;
}

/** Joins a game, as the same player as last time. Resolves with the first update; rejects with an `OrreryError`. */
export async function connect<T extends Types>(game: Game<T>, options: Options = {}): Promise<Client<T>> {
  const url = route(options.url ?? ".", "connect", "ws");
  const login = new Login(game.name, url, options);
  const join = () =>
    new Promise<Client<T>>((resolve, reject) => {
      const { session, wake } = new Link(game, url, login, options.patience ?? 120_000, options.transport);
      followFocus(session);
      session.ended.on(reject);
      // By this orrery dev knows that the page will not reconnect, and must be reloaded for the next build.
      session.ended.on(() => globalThis.window?.dispatchEvent(new Event("orrery:closed")));
      const joined = session.updated.on(() => {
        joined();
        resolve(new Client(session, { now, frameTime, wake }));
      });
    });
  if (login.mustRecall) await login.recall();
  try {
    return await join();
  } catch (error) {
    // The server has other data than last time, or has linked the guest to an account.
    if ((error as OrreryError).code === "token" && (await login.fallBack())) return join();
    throw error;
  }
}

function frameTime(): number {
  return Number(globalThis.document?.timeline?.currentTime ?? now());
}

function followFocus(session: Session): void {
  if (!globalThis.document) return;
  const stop = new AbortController();
  const { signal } = stop;
  window.addEventListener("blur", () => session.focus(false, now()), { signal });
  window.addEventListener("focus", () => session.focus(true, now()), { signal });
  document.addEventListener("visibilitychange", () => session.focus(!document.hidden, now()), { signal });
  session.ended.on(() => stop.abort());
}
