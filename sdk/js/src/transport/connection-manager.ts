import { OrreryError } from "../error.js";
import type { Game } from "../game.js";
import type { Login } from "../session/login.js";
import { Session } from "../session/session.js";
import { badAddressError } from "./address.js";
import { Connection } from "./connection.js";
import { NodeList, nodeTimeoutMs } from "./nodes.js";
import { checkReachable, mayDialUnchecked } from "./reachable.js";
import type { Transport } from "./socket.js";

/** How long the server has to send its first message after a dial. */
const dialTimeoutMs = 15_000;
// Silence is checked twice, since a page that was frozen may run its timers before it gets the
// messages that piled up.
const silenceMs = 4000;
const silenceRecheckMs = 1000;
const firstBackoffMs = 100;
const maxBackoffMs = 2000;
/** A connection must last this long to reset the backoff. */
const stableMs = 5000;

const noAnswerReason = "the server did not answer in time";

export function now(): number {
  return performance.now();
}

/**
 * Drives a session: it supplies the clock, and makes one connection after another until the session
 * ends. A single timer serves both the session's polling and the deadlines here.
 */
export class ConnectionManager {
  readonly session: Session;

  readonly #nodes: NodeList;
  readonly #login: Login;
  readonly #patience: number;
  readonly #onlyTransport: Transport | undefined;
  #connection: Connection | undefined;
  /** Increases at each disconnect, so that late results of an earlier attempt can be ignored. */
  #attempt = 0;
  /** Failures since the last stable connection. It sets the backoff. */
  #failures = 0;
  /** Dials since a socket last opened. */
  #failedDials = 0;
  /** Dials that have timed out since the last frame. */
  #timedOutDials = 0;
  /** When the session last became connected, or Infinity if it never has. */
  #connectedAt = Infinity;
  /**
   * Set while reconnecting. The session ends with this error unless it reconnects by `giveUpAt`.
   */
  #outage: { error: OrreryError; giveUpAt: number } | undefined;
  /** The next timeout or retry. Setting another replaces it. */
  #deadline = { at: Infinity, action() {} };
  #timer: ReturnType<typeof setTimeout> | undefined;
  #timerAt = Infinity;

  constructor(game: Game, url: URL, login: Login, patience: number, only?: Transport) {
    this.#nodes = new NodeList(url);
    this.#login = login;
    this.#patience = patience;
    this.#onlyTransport = only;
    this.session = new Session(game, (message) => this.#connection?.socket?.send(message));
    this.#listenToSession();
    this.#listenToPage();
    this.#dial();
    if (this.session.error) throw this.session.error;
  }

  /** Sets the timer. Call it whenever the session may have become due sooner. */
  readonly wake = (): void => {
    const due = Math.min(this.session.due, this.#deadline.at, this.#outage?.giveUpAt ?? Infinity);
    if (this.session.error || due >= this.#timerAt) return;
    this.#timerAt = due;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#onTimer(), Math.ceil(due - now()));
  };

  #listenToSession(): void {
    const { session } = this;
    session.welcomed.on((_player, token, nodes) => {
      this.#login.welcome(token);
      this.#nodes.setKnown(nodes);
    });
    session.redirected.on((address, goodbye) => {
      if (this.#nodes.redirect(address)) this.#dial(true);
      else this.#fail(goodbye);
    });
    session.updated.on(() => {
      this.#timedOutDials = 0;
      this.#nodes.resetRedirects();
    });
    session.offered.on((offer) => this.#connection?.answer(offer));
    session.dropped.on((error) => this.#fail(error));
    session.stateChanged.on((state) => {
      if (state !== "connected") return;
      this.#outage = undefined;
      this.#connectedAt = now();
    });
    session.ended.on(() => {
      clearTimeout(this.#timer);
      this.#disconnect();
    });
  }

  #listenToPage(): void {
    const onOnline = () => {
      if (this.#outage) this.#dial();
    };
    globalThis.window?.addEventListener("online", onOnline);
    this.session.ended.on(() => globalThis.window?.removeEventListener("online", onOnline));
  }

  #onTimer(): void {
    const outage = this.#outage;
    // A late timer means that the page was asleep. That time does not count against the patience.
    if (outage) outage.giveUpAt += Math.max(now() - this.#timerAt, 0);
    this.#timerAt = Infinity;
    if (outage && now() >= outage.giveUpAt) this.session.end(outage.error);
    else if (now() >= this.#deadline.at) this.#deadline.action();
    this.session.poll(now());
    this.wake();
  }

  #setDeadline(ms: number, action: () => void): void {
    this.#deadline = { at: now() + ms, action };
    this.wake();
  }

  #failAfter(ms: number, reason: string): void {
    this.#setDeadline(ms, () => this.#fail(new OrreryError("timeout", reason, true)));
  }

  /** Drops the current connection and starts another. A redirect does not count as an outage. */
  #dial(redirected = false): void {
    this.#disconnect(redirected);
    this.session.server = this.#nodes.url;
    this.#failAfter(dialTimeoutMs, noAnswerReason);
    const open = () => this.#withToken((token) => this.#open(token));
    const earlierDials = this.#failedDials;
    this.#failedDials++;
    if (mayDialUnchecked(earlierDials)) open();
    else this.#whenReachable(open);
  }

  #whenReachable(action: () => void): void {
    const attempt = this.#attempt;
    this.#limitDialTime();
    checkReachable(this.#nodes.url, (up) => {
      if (attempt !== this.#attempt) return;
      if (up) action();
      else this.#onLost();
    });
  }

  /**
   * In a cluster, gives up on a dial early so that another node can be tried. Each timeout adds a
   * second, so that a slow network gets through in the end.
   */
  #limitDialTime(): void {
    if (!this.#nodes.clustered) return;
    this.#setDeadline(Math.min(nodeTimeoutMs + 1000 * this.#timedOutDials, dialTimeoutMs), () => {
      this.#timedOutDials++;
      this.#fail(new OrreryError("timeout", noAnswerReason, true));
    });
  }

  /** Runs `action` with a fresh token if the game has a token function, and otherwise at once. */
  #withToken(action: (token?: string) => void): void {
    const { renew } = this.#login;
    if (renew) void this.#renew(renew, action);
    else action();
  }

  async #renew(
    renew: () => string | Promise<string>,
    action: (token: string) => void,
  ): Promise<void> {
    const attempt = this.#attempt;
    try {
      const token = await renew();
      if (attempt === this.#attempt) action(token);
    } catch (error) {
      // The token service may be unreachable for the same reason as the server, so retry.
      if (attempt === this.#attempt) {
        this.#fail(new OrreryError("token", `could not get a token: ${error}`, true));
      }
    }
  }

  #open(token?: string): void {
    const { url, clustered } = this.#nodes;
    this.#limitDialTime();
    try {
      this.#connection = new Connection(url, this.#onlyTransport, {
        opened: () => {
          this.#failedDials = 0;
          if (clustered) this.#failAfter(nodeTimeoutMs, noAnswerReason);
          this.#sendHello(token);
        },
        received: (message, datagram) => this.#onMessage(message, datagram),
        pathChanged: (sendDatagram) => this.session.useDatagrams(sendDatagram),
        lost: () => this.#onLost(),
      });
    } catch (error) {
      this.session.end(badAddressError(url, error));
    }
  }

  #sendHello(token?: string): void {
    const { socket, takesOffers } = this.#connection ?? {};
    this.session.hello(this.#login.helloFields(token), socket?.sendDatagram, takesOffers);
  }

  #onMessage(message: Uint8Array, datagram: boolean): void {
    if (datagram) this.session.receiveDatagram(message, now());
    else this.session.receive(message, now());
    const { clustered } = this.#nodes;
    // Any message resets the silence timeout. A server that has sent one keeps sending, even while
    // the player has no world or their first frame is on its way.
    if (this.#connection?.socket) {
      const ms = clustered ? nodeTimeoutMs - silenceRecheckMs : silenceMs;
      this.#setDeadline(ms, () => this.#failAfter(silenceRecheckMs, "the server has gone silent"));
    }
    this.wake();
  }

  #onLost(): void {
    const socket = this.#connection?.socket;
    const reason = socket ? "the connection was lost" : `could not connect to ${this.#nodes.url}`;
    this.#fail(new OrreryError("lost", reason, true));
  }

  /** Returns how long to keep retrying after an error, in milliseconds. */
  #patienceAfter({ code }: OrreryError): number {
    if (this.#connectedAt < Infinity) return this.#patience;
    // A first connection is not retried, unless it reached a node of a cluster that just went down.
    const nodeDown = this.#nodes.clustered && ["lost", "timeout", "shutdown"].includes(code);
    return Math.min(this.#patience, nodeDown ? dialTimeoutMs : 0);
  }

  /** Drops the connection, and either schedules the next dial or ends the session. */
  #fail(error: OrreryError): void {
    const patience = this.#patienceAfter(error);
    if (!(patience > 0)) {
      this.session.end(error);
      return;
    }
    const wasStable = !this.#outage && now() - this.#connectedAt >= stableMs;
    if (wasStable) this.#failures = 0;
    this.#outage = { error, giveUpAt: this.#outage?.giveUpAt ?? now() + patience };
    const delay = Math.min(firstBackoffMs * 2 ** this.#failures, maxBackoffMs);
    this.#failures++;
    // Force a new timer. A hidden tab delays a timer that another timer set by up to a minute, but
    // a new one by only a second.
    this.#timerAt = Infinity;
    this.#setDeadline((delay * (1 + Math.random())) / 2, () => this.#dial());
    this.#nodes.tryNext();
    this.#disconnect();
  }

  #disconnect(redirected = false): void {
    this.#connection?.close();
    this.#connection = undefined;
    this.#attempt++;
    this.session.disconnect(redirected);
  }
}
