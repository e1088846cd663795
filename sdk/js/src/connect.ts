import { Client } from "./client.js";
import type { OrreryError } from "./error.js";
import type { Game, Types } from "./game.js";
import { Login, type LoginOptions } from "./session/login.js";
import type { Session } from "./session/session.js";
import { routeAddress } from "./transport/address.js";
import { ConnectionManager, now } from "./transport/connection-manager.js";
import type { Transport } from "./transport/socket.js";

/** Where and how `connect` joins a game. */
export interface Options extends LoginOptions {
  /**
   * The address of the game's server, such as "https://example.com/play". The default is the folder
   * of the current page.
   */
  url?: string | URL | undefined;
  /**
   * How long to keep trying to reconnect, in milliseconds. The default is two minutes. With 0 the
   * client never reconnects.
   */
  patience?: number | undefined;
  /**
   * Uses only this transport. By default the client connects by WebSocket, and the server moves its
   * updates to WebTransport when the link loses packets or there is CPU to spare.
   */
  transport?: Transport | undefined;
}

/**
 * Joins a game. By default the player is the guest that this browser was last time. The promise
 * resolves once the first update is in view, or rejects with an `OrreryError`.
 */
export async function connect<T extends Types>(
  game: Game<T>,
  options: Options = {},
): Promise<Client<T>> {
  const url = routeAddress(options.url ?? ".", "connect", "ws");
  const login = new Login(game.name, url, options);
  const join = () =>
    new Promise<Client<T>>((resolve, reject) => {
      const patience = options.patience ?? 120_000;
      const { session, wake } = new ConnectionManager(
        game,
        url,
        login,
        patience,
        options.transport,
      );
      trackPageFocus(session);
      session.ended.on(reject);
      // This event tells `orrery dev` that the page will not reconnect, so it must reload the page
      // after the next build.
      session.ended.on(() => globalThis.window?.dispatchEvent(new Event("orrery:closed")));
      const unsubscribe = session.updated.on(() => {
        unsubscribe();
        resolve(new Client(session, { now, frameTime, wake }));
      });
    });
  if (login.needsGuestLookup) await login.lookUpGuest();
  try {
    return await join();
  } catch (error) {
    // A stored token is refused if the server now runs on other data, or has linked that guest to
    // an account. Try once more, with another stored guest or a new one.
    const tokenRefused = (error as OrreryError).code === "token";
    if (tokenRefused && (await login.fallBack())) return join();
    throw error;
  }
}

function frameTime(): number {
  return Number(globalThis.document?.timeline?.currentTime ?? now());
}

/** Tells the session when the page gains or loses focus, until the session ends. */
function trackPageFocus(session: Session): void {
  if (!globalThis.document) return;
  const stop = new AbortController();
  const { signal } = stop;
  window.addEventListener("blur", () => session.focus(false, now()), { signal });
  window.addEventListener("focus", () => session.focus(true, now()), { signal });
  document.addEventListener("visibilitychange", () => session.focus(!document.hidden, now()), {
    signal,
  });
  session.ended.on(() => stop.abort());
}
