/** The protocol that carries the connection to the server. */
export type Transport = "websocket" | "webtransport";

export type Bytes = Uint8Array<ArrayBuffer>;

/** A WebSocket or a WebTransport session. Anything sent while it is not open is dropped. */
export interface Socket {
  send(message: string | Bytes): void;
  /** Only WebTransport sockets have this. */
  readonly sendDatagram?: (datagram: Bytes) => void;
  close(): void;
}

/**
 * What a socket reports. It never does so from inside a call to the socket. `closed` may come
 * without `opened`, and more than once.
 */
export interface SocketListener {
  opened(socket: Socket): void;
  received(socket: Socket, message: Uint8Array, datagram: boolean): void;
  closed(socket: Socket): void;
}

export function bytesOf(message: string | Bytes): Bytes {
  return typeof message === "string" ? new TextEncoder().encode(message) : message;
}

/** Dials a WebSocket. Throws if the address cannot be used. */
export function openWebSocket(url: URL, listener: SocketListener): Socket {
  const webSocket = new WebSocket(url.href);
  const socket: Socket = {
    send: (message) => {
      const isOpen = webSocket.readyState === 1;
      if (isOpen) webSocket.send(message);
    },
    close: () => webSocket.close(),
  };
  webSocket.binaryType = "arraybuffer";
  webSocket.onopen = () => listener.opened(socket);
  webSocket.onmessage = ({ data }: MessageEvent<ArrayBuffer | string>) =>
    listener.received(
      socket,
      typeof data === "string" ? bytesOf(data) : new Uint8Array(data),
      false,
    );
  webSocket.onclose = () => listener.closed(socket);
  return socket;
}
