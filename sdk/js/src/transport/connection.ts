import { openWebSocket, type Socket, type SocketListener, type Transport } from "./socket.js";
import { openWebTransport } from "./webtransport.js";

// WebTransport gets a head start: an open WebSocket waits for it for as long as the WebSocket
// itself took to open, within these bounds.
const minHeadStartMs = 100;
const maxHeadStartMs = 300;
/** After a cooldown, WebTransport must stay up for this long before the client moves back to it. */
const probationMs = 3000;

/** What a connection reports. It reports nothing more after `lost`, or once it has been closed. */
export interface ConnectionListener {
  /** The connection's `socket` has been set, and is ready for a hello. */
  opened(): void;
  received(message: Uint8Array, datagram: boolean): void;
  lost(): void;
}

/**
 * One attempt to connect. It dials both transports at once, and uses WebTransport if that opens
 * within its head start.
 */
export class Connection {
  /** The socket in use. */
  socket: Socket | undefined;
  /**
   * A WebTransport socket that opened after the WebSocket was chosen. To move to it, assign it to
   * `socket` and send another hello.
   */
  upgrade: Socket | undefined;

  readonly #listener: ConnectionListener;
  readonly #startedAt = performance.now();
  readonly #probationMs: number;
  /** The sockets that are open or still dialling. */
  readonly #sockets = new Set<Socket>();
  readonly #timers: ReturnType<typeof setTimeout>[] = [];
  /** The open WebSocket that is waiting out WebTransport's head start. */
  #fallback: Socket | undefined;

  /** WebTransport is dialled only after `cooldownMs`. Throws if the address cannot be used. */
  constructor(
    url: URL,
    only: Transport | undefined,
    cooldownMs: number,
    listener: ConnectionListener,
  ) {
    this.#listener = listener;
    this.#probationMs = cooldownMs > 0 ? probationMs : 0;
    const socketListener: SocketListener = {
      opened: (socket) => this.#onOpened(socket),
      received: (socket, message, datagram) => {
        if (socket === this.socket) listener.received(message, datagram);
      },
      closed: (socket) => this.#onClosed(socket),
    };

    if (only !== "webtransport") this.#sockets.add(openWebSocket(url, socketListener));
    const tryWebTransport = only ? only === "webtransport" : "WebTransport" in globalThis;
    if (tryWebTransport) {
      const dial = () => this.#sockets.add(openWebTransport(url, socketListener));
      if (cooldownMs > 0) this.#after(cooldownMs, dial);
      else dial();
    }
  }

  close(): void {
    const sockets = [...this.#sockets];
    this.#sockets.clear();
    this.socket = undefined;
    this.upgrade = undefined;
    for (const timer of this.#timers) clearTimeout(timer);
    for (const socket of sockets) socket.close();
  }

  #after(ms: number, callback: () => void): void {
    this.#timers.push(setTimeout(callback, ms));
  }

  #onOpened(socket: Socket): void {
    const isWebTransport = socket.sendDatagram;
    if (isWebTransport && this.socket) {
      this.#after(this.#probationMs, () => {
        if (this.#sockets.has(socket)) this.upgrade = socket;
      });
    } else if (isWebTransport || this.#sockets.size === 1) {
      this.#choose(socket);
    } else {
      this.#fallback = socket;
      const dialMs = performance.now() - this.#startedAt;
      const headStartMs = Math.min(Math.max(dialMs, minHeadStartMs), maxHeadStartMs);
      this.#after(headStartMs, () => this.#choose(socket));
    }
  }

  #onClosed(socket: Socket): void {
    if (!this.#sockets.delete(socket)) return;
    socket.close();
    if (socket === this.upgrade) this.upgrade = undefined;
    if (socket === this.socket || !this.#sockets.size) this.#listener.lost();
    else this.#choose(this.#fallback);
  }

  /** Starts using a socket, unless it has closed or another is in use. */
  #choose(socket: Socket | undefined): void {
    if (this.socket || !socket || !this.#sockets.has(socket)) return;
    this.socket = socket;
    // WebTransport needs no fallback. A WebSocket leaves WebTransport dialling, as an upgrade.
    if (socket.sendDatagram) {
      for (const other of this.#sockets) {
        if (other !== socket) other.close();
      }
    }
    this.#listener.opened();
  }
}
