import { Client } from "./client.js";
import { OrreryError } from "./error.js";
import type { Game, Types } from "./game.js";
import { Session } from "./session.js";

export interface Options {
  /** The server's `orrery/connect`, by ws, wss, http or https. The default is that path, relative to the page. */
  url?: string | URL;
  /** For the game's `Route`, which chooses the world. */
  params?: Record<string, string>;
}

/** Joins a game. Resolves once the first update is in view, rejects with an `OrreryError`, and never retries. */
export function connect<T extends Types>(game: Game<T>, options: Options = {}): Promise<Client<T>> {
  return new Promise((resolve, reject) => {
    const socket = open(options.url ?? "orrery/connect");
    const session = new Session((message) => socket.readyState === socket.OPEN && socket.send(message), now());
    const wake = keepTime(session);
    followFocus(session);

    let opened = false;
    socket.onopen = () => {
      opened = true;
      session.hello(game.name, options.params);
    };
    socket.onmessage = ({ data }: MessageEvent<ArrayBuffer | string>) => {
      session.receive(typeof data === "string" ? new TextEncoder().encode(data) : new Uint8Array(data), now());
      wake();
    };
    socket.onclose = () => {
      const reason = opened ? "the connection was lost" : `could not connect to ${socket.url}`;
      session.end(new OrreryError("lost", reason, true));
    };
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

function open(address: string | URL): WebSocket {
  try {
    const url = new URL(address, globalThis.document?.baseURI ?? globalThis.location?.href);
    const socket = new WebSocket(url.href.replace(/^http/, "ws"));
    socket.binaryType = "arraybuffer";
    return socket;
  } catch (error) {
    throw new OrreryError("invalid", `cannot connect to ${address}: ${(error as Error).message}`);
  }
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
