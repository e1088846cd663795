import { Client } from "./client.js";
import { OrreryError } from "./error.js";
import type { Game, Types } from "./game.js";
import { Session } from "./session.js";
import { TokenStore } from "./token.js";

export interface Options {
  /** The server's `orrery/connect`, by ws, wss, http or https. The default is that path, relative to the page. */
  url?: string | URL;
  /** For the game's `Route`, which chooses the world. */
  params?: Record<string, string>;
  /** Names one of this browser's players, so that two tabs can be two. The default is "". */
  profile?: string;
  /** An earlier `client.token`, or "" for a new guest. With this, the browser's storage is left alone. */
  token?: string | undefined;
}

/** Joins a game, as the same player as last time. Resolves with the first update; rejects with an `OrreryError`. */
export async function connect<T extends Types>(game: Game<T>, options: Options = {}): Promise<Client<T>> {
  const url = locate(options.url ?? "orrery/connect");
  if (options.token !== undefined) return join(game, url, options);
  const store = new TokenStore(game.name, url, options.profile ?? "");
  const token = store.get();
  try {
    return await join(game, url, { ...options, token }, store);
  } catch (error) {
    if (!token || (error as OrreryError).code !== "token") throw error;
    // The server has lost its data, so this token will never work again.
    store.forget(token);
    return join(game, url, options, store);
  }
}

function join<T extends Types>(game: Game<T>, url: URL, options: Options, store?: TokenStore): Promise<Client<T>> {
  return new Promise((resolve, reject) => {
    const socket = open(url);
    const session = new Session((message) => socket.readyState === socket.OPEN && socket.send(message), now());
    const wake = keepTime(session);
    followFocus(session);

    let opened = false;
    socket.onopen = () => {
      opened = true;
      session.hello(game.name, options.params, options.token || undefined);
    };
    socket.onmessage = ({ data }: MessageEvent<ArrayBuffer | string>) => {
      session.receive(typeof data === "string" ? new TextEncoder().encode(data) : new Uint8Array(data), now());
      wake();
    };
    socket.onclose = () => {
      const reason = opened ? "the connection was lost" : `could not connect to ${socket.url}`;
      session.end(new OrreryError("lost", reason, true));
    };
    session.welcomed.on((token) => token && store?.set(token));
    session.ended.on((error) => {
      socket.close();
      reject(error);
    });
    const joined = session.updated.on(() => {
      joined();
      resolve(new Client(session, { now, frameTime, wake }));
    });
  });
}

function now(): number {
  return performance.now();
}

function frameTime(): number {
  return Number(globalThis.document?.timeline?.currentTime ?? now());
}

function locate(address: string | URL): URL {
  try {
    const url = new URL(address, globalThis.document?.baseURI ?? globalThis.location?.href);
    return new URL(url.href.replace(/^http/, "ws"));
  } catch (error) {
    throw unusable(address, error);
  }
}

function open(url: URL): WebSocket {
  try {
    const socket = new WebSocket(url.href);
    socket.binaryType = "arraybuffer";
    return socket;
  } catch (error) {
    throw unusable(url, error);
  }
}

function unusable(address: string | URL, error: unknown): OrreryError {
  return new OrreryError("invalid", `cannot connect to ${address}: ${(error as Error).message}`);
}

/** Polls the session whenever it is due. Call the result after anything that may have brought that forward. */
function keepTime(session: Session): () => void {
  let timer: ReturnType<typeof setTimeout> | undefined;
  let setFor = Infinity;
  const wake = () => {
    const { due } = session;
    if (due >= setFor) return;
    setFor = due;
    clearTimeout(timer);
    timer = setTimeout(ring, Math.ceil(due - now()));
  };
  const ring = () => {
    setFor = Infinity;
    session.poll(now());
    wake();
  };
  session.ended.on(() => clearTimeout(timer));
  wake();
  return wake;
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
