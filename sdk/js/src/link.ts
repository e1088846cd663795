import { unusable } from "./address.js";
import { OrreryError } from "./error.js";
import type { Game } from "./game.js";
import type { Login } from "./login.js";
import { Session } from "./session.js";

const joinWithinMs = 15_000; // from a dial to its first frame
// Silence is judged in two steps. A page that was frozen may run its timers before the messages that have piled up.
const quietMs = 4000;
const lastChanceMs = 1000;
const firstDelayMs = 100;
const maxDelayMs = 2000;
const steadyMs = 5000; // a connection that ends sooner than this does not start the back-off afresh

export function now(): number {
  return performance.now();
}

/** Gives a session its clock and one socket after another, until it ends. */
export class Link {
  readonly session: Session;

  readonly #url: URL;
  readonly #login: Login;
  readonly #patience: number;
  #socket: WebSocket | undefined;
  #attempt = 0; // rises at each hang-up, so that what comes late from an earlier one is ignored
  #failures = 0;
  #connectedAt = Infinity;
  #outage: { error: OrreryError; giveUpAt: number } | undefined;
  #next = { at: Infinity, step() {} }; // what happens unless the server speaks first
  #timer: ReturnType<typeof setTimeout> | undefined;
  #timerAt = Infinity;

  constructor(game: Game, url: URL, login: Login, patience: number) {
    this.#url = url;
    this.#login = login;
    this.#patience = patience;
    const session = new Session(game, (message) => this.#socket?.readyState === 1 && this.#socket.send(message));
    this.session = session;

    const online = () => this.#outage && this.#dial();
    globalThis.window?.addEventListener("online", online);
    session.welcomed.on((player, token) => login.welcome(player, token));
    session.dismissed.on((error) => this.#fail(error));
    session.stateChanged.on((state) => {
      if (state !== "connected") return;
      this.#outage = undefined;
      this.#connectedAt = now();
    });
    session.ended.on(() => {
      globalThis.window?.removeEventListener("online", online);
      clearTimeout(this.#timer);
      this.#hangUp();
    });
    this.#dial();
    if (session.error) throw session.error;
  }

  /** Sets the timer. Call it after anything that may have made the session due sooner. */
  readonly wake = (): void => {
    const due = Math.min(this.session.due, this.#next.at, this.#outage?.giveUpAt ?? Infinity);
    if (this.session.error || due >= this.#timerAt) return;
    this.#timerAt = due;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#ring(), Math.ceil(due - now()));
  };

  #ring(): void {
    const outage = this.#outage;
    // Time for which the page was asleep was not spent trying.
    if (outage) outage.giveUpAt += Math.max(now() - this.#timerAt, 0);
    this.#timerAt = Infinity;
    if (outage && now() >= outage.giveUpAt) this.session.end(outage.error);
    else if (now() >= this.#next.at) this.#next.step();
    this.session.poll(now());
    this.wake();
  }

  #after(ms: number, step: () => void): void {
    this.#next = { at: now() + ms, step };
    this.wake();
  }

  #failAfter(ms: number, reason: string): void {
    this.#after(ms, () => this.#fail(new OrreryError("timeout", reason, true)));
  }

  #dial(): void {
    this.#hangUp();
    this.#failAfter(joinWithinMs, "the server did not answer in time");
    const { renew } = this.#login;
    if (renew) void this.#openWith(renew);
    else this.#open();
  }

  async #openWith(renew: () => string | Promise<string>): Promise<void> {
    const attempt = this.#attempt;
    try {
      const token = await renew();
      if (attempt === this.#attempt) this.#open(token);
    } catch (error) {
      // Whatever gives the tokens may be out of reach for the same reason as the server.
      if (attempt === this.#attempt) this.#fail(new OrreryError("token", `could not get a token: ${error}`, true));
    }
  }

  #open(token?: string): void {
    let socket: WebSocket;
    try {
      socket = new WebSocket(this.#url.href);
    } catch (error) {
      this.session.end(unusable(this.#url, error));
      return;
    }
    this.#socket = socket;
    let reason = `could not connect to ${socket.url}`;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      reason = "the connection was lost";
      if (socket === this.#socket) this.session.hello(this.#login.keys(token));
    };
    socket.onmessage = ({ data }: MessageEvent<ArrayBuffer | string>) => socket === this.#socket && this.#hear(data);
    socket.onclose = () => socket === this.#socket && this.#fail(new OrreryError("lost", reason, true));
  }

  #hear(data: ArrayBuffer | string): void {
    this.session.receive(typeof data === "string" ? new TextEncoder().encode(data) : new Uint8Array(data), now());
    if (this.session.state === "connected") {
      this.#after(quietMs, () => this.#failAfter(lastChanceMs, "the server has gone silent"));
    }
    this.wake();
  }

  #fail(error: OrreryError): void {
    if (this.#connectedAt === Infinity || !(this.#patience > 0)) {
      this.session.end(error);
      return;
    }
    if (!this.#outage && now() - this.#connectedAt >= steadyMs) this.#failures = 0;
    this.#outage = { error, giveUpAt: this.#outage?.giveUpAt ?? now() + this.#patience };
    const delay = Math.min(firstDelayMs * 2 ** this.#failures++, maxDelayMs);
    this.#after((delay * (1 + Math.random())) / 2, () => this.#dial());
    this.#hangUp();
  }

  #hangUp(): void {
    const socket = this.#socket;
    this.#socket = undefined;
    this.#attempt++;
    socket?.close();
    this.session.disconnect();
  }
}
