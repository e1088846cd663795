import type { Offer } from "../codec/control.js";
import { openWebSocket, type Socket, type SocketListener, type Transport } from "./socket.js";
import { openWebTransport } from "./webtransport.js";

/** What a connection reports. It reports nothing more after `lost`, or once it has been closed. */
export interface ConnectionListener {
  /** The connection's `socket` has been set, and is ready for a hello. */
  opened(): void;
  received(message: Uint8Array, datagram: boolean): void;
  /** The server has begun to use a datagram path or, with no argument, has stopped. */
  pathChanged(sendDatagram?: Socket["sendDatagram"]): void;
  lost(): void;
}

/**
 * One connection to the server. Unless a transport is forced it is a WebSocket, beside which the
 * server may offer a path for datagrams at any time.
 */
export class Connection {
  /** The socket that carries the stream, once it is open. */
  socket: Socket | undefined;
  /** Whether the server may offer this connection a path. */
  takesOffers: boolean;

  readonly #url: URL;
  readonly #listener: ConnectionListener;
  /** The socket that is open or still dialling, until the connection is closed. */
  #dialled: Socket | undefined;
  /** The newest path. A withdrawn one is read until it closes, as frames may be on their way. */
  #path: Socket | undefined;
  /** Whether that path is on offer, and its first datagram has yet to arrive. */
  #awaitsPath = false;

  /** Throws if the address cannot be used. */
  constructor(url: URL, only: Transport | undefined, listener: ConnectionListener) {
    this.#url = url;
    this.#listener = listener;
    this.takesOffers = !only && "WebTransport" in globalThis;
    const socketListener: SocketListener = {
      opened: (socket) => {
        if (socket !== this.#dialled) return;
        this.socket = socket;
        listener.opened();
      },
      received: (socket, message, datagram) => {
        if (socket === this.socket) listener.received(message, datagram);
      },
      closed: (socket) => {
        if (socket !== this.#dialled) return;
        if (this.socket || !this.takesOffers) {
          listener.lost();
          return;
        }
        // The WebSocket never opened, perhaps because a proxy does not pass WebSockets.
        this.takesOffers = false;
        this.#dialled = openWebTransport(url, socketListener);
      },
    };
    const open = only === "webtransport" ? openWebTransport : openWebSocket;
    this.#dialled = open(url, socketListener);
  }

  /** Opens the path that the server offers, or stops using one that it has withdrawn. */
  answer(offer: Offer): void {
    if (!this.takesOffers) return;
    this.#listener.pathChanged();
    this.#awaitsPath = !!offer.ticket;
    if (!offer.ticket) return;
    this.#path?.close();
    // The server finds out for itself whether the path works, and withdraws it if it does not.
    const listener: SocketListener = {
      opened() {},
      closed() {},
      received: (path, message, datagram) => {
        if (path !== this.#path || !datagram) return;
        if (this.#awaitsPath) this.#listener.pathChanged(path.sendDatagram);
        this.#awaitsPath = false;
        this.#listener.received(message, true);
      },
    };
    this.#path = openWebTransport(this.#url, listener, offer);
  }

  close(): void {
    this.#dialled?.close();
    this.#path?.close();
    this.socket = this.#dialled = this.#path = undefined;
  }
}
