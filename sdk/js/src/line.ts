import { type Listener, openWebSocket, type Socket, type Transport } from "./socket.js";
import { openWebTransport } from "./webtransport.js";

// An open WebSocket waits for WebTransport as long again as it took itself, within these bounds.
const minHeadStartMs = 100;
const maxHeadStartMs = 300;
const probationMs = 3000; // for which WebTransport must work, after a rest, before the client moves back

/** What a line tells its owner. After `lost`, or `close`, it says nothing more. */
export interface Owner {
  /** `socket` has been set, and wants a hello. */
  opened(): void;
  heard(message: Uint8Array, datagram: boolean): void;
  lost(): void;
}

/** One attempt to be connected. It dials both transports, and uses WebTransport if that comes within its head start. */
export class Line {
  /** The one in use. */
  socket: Socket | undefined;
  /** A WebTransport that came too late. The owner may make it the socket, and say hello again. */
  spare: Socket | undefined;

  readonly #sockets = new Set<Socket>(); // those that have not closed
  readonly #timers: ReturnType<typeof setTimeout>[] = [];

  /** WebTransport is not tried until `restMs` have passed. Throws if the address cannot be used. */
  constructor(url: URL, only: Transport | undefined, restMs: number, owner: Owner) {
    const began = performance.now();
    const sockets = this.#sockets;
    const after = (ms: number, step: () => void) => this.#timers.push(setTimeout(step, ms));
    let waiting: Socket | undefined; // an open WebSocket, during the head start

    const use = (socket: Socket | undefined) => {
      if (this.socket || !socket || !sockets.has(socket)) return;
      this.socket = socket;
      if (socket.sendDatagram) for (const other of sockets) if (other !== socket) other.close();
      owner.opened();
    };
    const listener: Listener = {
      opened: (socket) => {
        if (socket.sendDatagram && this.socket) {
          after(restMs > 0 ? probationMs : 0, () => {
            if (sockets.has(socket)) this.spare = socket;
          });
        } else if (socket.sendDatagram || sockets.size === 1) use(socket);
        else {
          waiting = socket;
          after(Math.min(Math.max(performance.now() - began, minHeadStartMs), maxHeadStartMs), () => use(socket));
        }
      },
      heard: (socket, message, datagram) => socket === this.socket && owner.heard(message, datagram),
      closed: (socket) => {
        if (!sockets.delete(socket)) return;
        socket.close();
        if (socket === this.spare) this.spare = undefined;
        if (socket === this.socket || !sockets.size) owner.lost();
        else use(waiting);
      },
    };

    if (only !== "webtransport") sockets.add(openWebSocket(url, listener));
    if (only ? only === "webtransport" : "WebTransport" in globalThis) {
      const dial = () => sockets.add(openWebTransport(url, listener));
      if (restMs > 0) after(restMs, dial);
      else dial();
    }
  }

  close(): void {
    const sockets = [...this.#sockets];
    this.#sockets.clear();
    this.socket = this.spare = undefined;
    for (const timer of this.#timers) clearTimeout(timer);
    for (const socket of sockets) socket.close();
  }
}
