import { unusable } from "./address.js";
import { OrreryError } from "./error.js";
import type { Game } from "./game.js";
import { Line } from "./line.js";
import type { Login } from "./login.js";
import { Nodes, nodeMs } from "./nodes.js";
import { askIfUp, dialsUnasked } from "./reachable.js";
import { Session } from "./session.js";
import type { Transport } from "./socket.js";

const joinWithinMs = 15_000; // from a dial to the server's first word
// Silence is judged in two steps. A page that was frozen may run its timers before the messages that have piled up.
const quietMs = 4000;
const lastChanceMs = 1000;
const firstDelayMs = 100;
const maxDelayMs = 2000;
const steadyMs = 5000; // a connection that ends sooner than this does not start the back-off afresh
// After WebTransport has failed in use, it is left alone for a time that grows sixteenfold with each failure.
const firstRestMs = 60_000;
const maxRestMs = 86_400_000;

const unanswered = "the server did not answer in time";

export function now(): number {
  return performance.now();
}

/** Gives a session its clock and one socket after another, until it ends. */
export class Link {
  readonly session: Session;

  readonly #nodes: Nodes;
  readonly #login: Login;
  readonly #patience: number;
  readonly #only: Transport | undefined;
  #line: Line | undefined;
  #moved = false; // to the line's spare
  #playing = false; // over this line
  #rest = { ms: 0, until: 0 };
  // By the date, since the page's own clock may stand still while its machine sleeps.
  #heardAt = 0;
  #wokeAt = 0; // when the page last ran again after being stopped
  #attempt = 0; // rises at each hang-up, so that what comes late from an earlier one is ignored
  #failures = 0;
  #unopened = 0; // attempts since a socket last opened
  #slowDials = 0; // those that have run out of time since a world was last in view
  #connectedAt = Infinity;
  #outage: { error: OrreryError; giveUpAt: number } | undefined;
  #next = { at: Infinity, step() {} }; // what happens unless the server speaks first
  #timer: ReturnType<typeof setTimeout> | undefined;
  #timerAt = Infinity;

  constructor(game: Game, url: URL, login: Login, patience: number, only?: Transport) {
    this.#nodes = new Nodes(url);
    this.#login = login;
    this.#patience = patience;
    this.#only = only;
    const session = new Session(game, (message) => this.#line?.socket?.send(message));
    this.session = session;

    const online = () => this.#outage && this.#dial();
    const shown = () => {
      this.#wokeAt = Date.now();
    };
    globalThis.window?.addEventListener("online", online);
    globalThis.window?.addEventListener("pageshow", shown); // the back-forward cache closes a page's connections
    session.welcomed.on((_player, token, nodes) => {
      login.welcome(token);
      this.#nodes.learn(nodes);
    });
    session.sentOn.on((address, goodbye) => (this.#nodes.follow(address) ? this.#dial(true) : this.#fail(goodbye)));
    session.updated.on(() => {
      this.#playing = true;
      this.#slowDials = 0;
      this.#nodes.arrive();
    });
    session.dismissed.on((error) => this.#fail(error));
    session.stateChanged.on((state) => {
      if (state !== "connected") return;
      this.#outage = undefined;
      this.#connectedAt = now();
    });
    session.ended.on(() => {
      globalThis.window?.removeEventListener("online", online);
      globalThis.window?.removeEventListener("pageshow", shown);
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

  #dial(moving = false): void {
    this.#hangUp(moving);
    this.session.server = this.#nodes.url;
    this.#failAfter(joinWithinMs, unanswered);
    const open = () => this.#withToken((token) => this.#open(token));
    if (dialsUnasked(this.#unopened++)) open();
    else this.#whenUp(open);
  }

  #whenUp(step: () => void): void {
    const attempt = this.#attempt;
    this.#limitDial();
    askIfUp(this.#nodes.url, (up) => {
      if (attempt !== this.#attempt) return;
      if (up) step();
      else this.#lose();
    });
  }

  // A node gets a second more for each dial that has run out of time, so that a slow line gets through in the end.
  #limitDial(): void {
    if (!this.#nodes.many) return;
    this.#after(Math.min(nodeMs + 1000 * this.#slowDials, joinWithinMs), () => {
      this.#slowDials++;
      this.#fail(new OrreryError("timeout", unanswered, true));
    });
  }

  #withToken(step: (token?: string) => void): void {
    const { renew } = this.#login;
    if (renew) void this.#renew(renew, step);
    else step();
  }

  async #renew(renew: () => string | Promise<string>, step: (token: string) => void): Promise<void> {
    const attempt = this.#attempt;
    try {
      const token = await renew();
      if (attempt === this.#attempt) step(token);
    } catch (error) {
      // Whatever gives the tokens may be out of reach for the same reason as the server.
      if (attempt === this.#attempt) this.#fail(new OrreryError("token", `could not get a token: ${error}`, true));
    }
  }

  #open(token?: string): void {
    const { url, many } = this.#nodes;
    this.#limitDial();
    try {
      this.#line = new Line(url, this.#only, this.#rest.until - now(), {
        opened: () => {
          this.#unopened = 0;
          if (many) this.#failAfter(nodeMs, unanswered);
          this.#greet(token);
        },
        heard: (message, datagram) => this.#hear(message, datagram),
        lost: () => this.#lose(),
      });
    } catch (error) {
      this.session.end(unusable(url, error));
    }
  }

  #greet(token?: string): void {
    this.session.hello(this.#login.keys(token), this.#line?.socket?.sendDatagram);
  }

  #hear(message: Uint8Array, datagram: boolean): void {
    this.#justWoke();
    if (datagram) this.session.receiveDatagram(message, now());
    else this.session.receive(message, now());
    const { many } = this.#nodes;
    // A server that has begun to speak goes on, even while its player has no world or their first view is on its way.
    if (this.#line?.socket) {
      const ms = many ? nodeMs - lastChanceMs : quietMs;
      this.#after(ms, () => this.#failAfter(lastChanceMs, "the server has gone silent"));
    }
    if (this.#playing) this.#moveIfReady();
    this.wake();
  }

  // The WebSocket is left for the server to close, so that the world never sees the player away.
  #moveIfReady(): void {
    const line = this.#line;
    if (!line?.spare || this.#moved) return;
    this.#moved = true;
    this.#withToken((token) => {
      if (!line.spare) return;
      line.socket = line.spare;
      this.#greet(token);
    });
  }

  // A page that runs gives WebTransport up before quietMs, so a longer gap in play means that it did not run.
  #justWoke(): boolean {
    const date = Date.now();
    if (this.#playing && date - this.#heardAt > quietMs) this.#wokeAt = date;
    this.#heardAt = date;
    return this.#playing && date - this.#wokeAt < steadyMs;
  }

  #lose(): void {
    const socket = this.#line?.socket;
    if (!socket) this.#rest = { ms: 0, until: 0 }; // TCP fails too, so UDP was not to blame
    if (socket?.sendDatagram && !this.#only && !this.#justWoke()) {
      const ms = Math.min(16 * this.#rest.ms || firstRestMs, maxRestMs);
      this.#rest = { ms, until: now() + ms };
      if (this.#connectedAt === Infinity) {
        this.#dial(); // the first try is not over until WebSocket has had it
        return;
      }
    }
    const reason = socket ? "the connection was lost" : `could not connect to ${this.#nodes.url}`;
    this.#fail(new OrreryError("lost", reason, true));
  }

  #fail(error: OrreryError): void {
    // A first connection has only one try, unless it has met a node of a cluster that has just gone.
    const gone = this.#nodes.many && ["lost", "timeout", "shutdown"].includes(error.code);
    const patience = this.#connectedAt < Infinity ? this.#patience : Math.min(this.#patience, gone ? joinWithinMs : 0);
    if (!(patience > 0)) {
      this.session.end(error);
      return;
    }
    if (!this.#outage && now() - this.#connectedAt >= steadyMs) this.#failures = 0;
    this.#outage = { error, giveUpAt: this.#outage?.giveUpAt ?? now() + patience };
    const delay = Math.min(firstDelayMs * 2 ** this.#failures++, maxDelayMs);
    this.#timerAt = Infinity; // a hidden tab holds back a timer that a timer set for a minute, and a new one for a second
    this.#after((delay * (1 + Math.random())) / 2, () => this.#dial());
    this.#nodes.tryNext();
    this.#hangUp();
  }

  #hangUp(moving = false): void {
    this.#line?.close();
    this.#line = undefined;
    this.#moved = this.#playing = false;
    this.#attempt++;
    this.session.disconnect(moving);
  }
}
