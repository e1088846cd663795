import { uvarint } from "./encode.js";
import { type Bytes, bytesOf, type Listener, type Socket } from "./socket.js";

// The server is never a second without sending. Counting looks, and not time, spares a page that was frozen.
const lookMs = 250;
const silentLooks = 8;
const dialLooks = 20;
const mostQueued = 8; // datagrams that wait in the page
const lingerMs = 1000; // for the last messages to be acknowledged

/** How the server says that its WebTransport is reached. What it leaves out is as for the page. */
interface Offer {
  host?: string;
  port?: number | string;
  hashes?: string[];
}

/** The standard's newer names. Some browsers have only these, and some only the older. */
interface Datagrams extends WebTransportDatagramDuplexStream {
  createWritable?(): WritableStream;
  incomingMaxBufferedDatagrams?: number;
  outgoingMaxBufferedDatagrams?: number;
}

function ignore(): void {}

/** Connects to the server whose `orrery/connect` is at `url`. It closes by itself soon after UDP is blocked. */
export function openWebTransport(url: URL, listener: Listener): Socket {
  const stop = new AbortController();
  let web: WebTransport | undefined;
  let messages: WritableStreamDefaultWriter | undefined;
  let datagrams: WritableStreamDefaultWriter | undefined;
  let looksLeft = dialLooks;
  const watch = setInterval(() => --looksLeft || fail(), lookMs);

  const socket: Socket = {
    send(message) {
      const bytes = bytesOf(message);
      const length: number[] = [];
      uvarint(length, bytes.length);
      messages?.write(join(length, bytes)).catch(ignore);
    },
    sendDatagram(datagram) {
      // The writer queues without limit and regardless of age, and a late datagram is worse than a lost one.
      if (datagrams && (datagrams.desiredSize ?? 0) > -mostQueued) datagrams.write(datagram).catch(ignore);
    },
    close() {
      if (stop.signal.aborted) return;
      stop.abort();
      clearInterval(watch);
      const late = new Promise((resolve) => setTimeout(resolve, lingerMs));
      const hangUp = () => web?.close();
      Promise.race([messages?.close(), late]).finally(hangUp).catch(ignore);
    },
  };

  function fail(): void {
    socket.close();
    listener.closed(socket);
  }

  async function read(from: ReadableStream<Bytes>, take: (bytes: Bytes) => void): Promise<void> {
    for (const reader = from.getReader(); ; ) {
      const { value } = await reader.read();
      if (!value) return;
      looksLeft = silentLooks;
      take(value);
    }
  }

  async function run(): Promise<void> {
    // The offer is got afresh, since a server that has restarted has another certificate.
    const address = new URL(url.href.replace("ws", "http"));
    const response = await fetch(new URL(`webtransport${url.search}`, address), { signal: stop.signal });
    const { host = address.hostname, port = address.port, hashes }: Offer = await response.json();
    stop.signal.throwIfAborted();
    const serverCertificateHashes = hashes?.map((hash) => ({
      algorithm: "sha-256",
      value: Uint8Array.from(atob(hash), (char) => char.charCodeAt(0)),
    }));
    web = new WebTransport(
      `https://${host}:${port || (address.protocol === "http:" ? 80 : 443)}/orrery/connect`,
      serverCertificateHashes && { serverCertificateHashes },
    );
    web.closed.catch(ignore);
    await web.ready;
    const stream = await web.createBidirectionalStream();
    const duplex: Datagrams = web.datagrams;
    // A slow frame must not cost the page those that came meanwhile, nor each write wait for a turn of the page.
    duplex.incomingHighWaterMark = duplex.incomingMaxBufferedDatagrams = 64;
    duplex.outgoingHighWaterMark = duplex.outgoingMaxBufferedDatagrams = 16;
    duplex.outgoingMaxAge = lookMs;
    datagrams = (duplex.createWritable?.() ?? duplex.writable).getWriter();
    messages = stream.writable.getWriter();
    socket.send(""); // the server learns of a stream from its first bytes
    looksLeft = silentLooks;
    listener.opened(socket);
    read(duplex.readable, (datagram) => listener.heard(socket, datagram, true)).catch(ignore);
    await read(
      stream.readable,
      splitter((message) => listener.heard(socket, message, false)),
    );
  }

  run().then(fail, fail);
  return socket;
}

function join(a: ArrayLike<number>, b: Bytes): Bytes {
  const both = new Uint8Array(a.length + b.length);
  both.set(a);
  both.set(b, a.length);
  return both;
}

/** Cuts a stream into messages, each a uvarint length and its bytes. An empty one only shows that the path works. */
export function splitter(take: (message: Bytes) => void): (chunk: Bytes) => void {
  let message: Bytes | undefined;
  let [size, scale, filled] = [0, 1, 0];
  return (chunk) => {
    for (let at = 0; at < chunk.length; ) {
      if (message) {
        const part = chunk.subarray(at, at + size - filled);
        message.set(part, filled);
        at += part.length;
        filled += part.length;
      } else {
        const byte = chunk[at++] as number;
        size += (byte & 127) * scale;
        scale *= 128;
        if (byte < 128) message = new Uint8Array(size);
      }
      if (message && filled === size) {
        if (size) take(message);
        [message, size, scale, filled] = [undefined, 0, 1, 0];
      }
    }
  };
}
