/** A way to reach a server. */
export type Transport = "websocket" | "webtransport";

export type Bytes = Uint8Array<ArrayBuffer>;

/** One connection. What is sent while it is not open is dropped. */
export interface Socket {
  send(message: string | Bytes): void;
  /** Only WebTransport has it. */
  readonly sendDatagram?: (datagram: Bytes) => void;
  close(): void;
}

/** What a socket reports, never from inside a call to it. `closed` may come without `opened`, and more than once. */
export interface Listener {
  opened(socket: Socket): void;
  heard(socket: Socket, message: Uint8Array, datagram: boolean): void;
  closed(socket: Socket): void;
}

export function bytesOf(message: string | Bytes): Bytes {
  return typeof message === "string" ? new TextEncoder().encode(message) : message;
}

/** Throws if the address cannot be used. */
export function openWebSocket(url: URL, listener: Listener): Socket {
  const web = new WebSocket(url.href);
  const socket: Socket = {
    send: (message) => web.readyState === 1 && web.send(message),
    close: () => web.close(),
  };
  web.binaryType = "arraybuffer";
  web.onopen = () => listener.opened(socket);
  web.onmessage = ({ data }: MessageEvent<ArrayBuffer | string>) =>
    listener.heard(socket, typeof data === "string" ? bytesOf(data) : new Uint8Array(data), false);
  web.onclose = () => listener.closed(socket);
  return socket;
}
