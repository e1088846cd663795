import type { Endpoint, Offer } from "../codec/control.js";
import { writeUvarint } from "../codec/encode.js";
import { type Bytes, bytesOf, type Socket, type SocketListener } from "./socket.js";

// A watchdog closes the socket after too many checks in a row find that nothing has arrived. The
// server sends at least once a second. Counting checks, and not elapsed time, spares a page that
// was frozen.
const checkIntervalMs = 250;
const maxSilentChecks = 8;
const maxDialChecks = 20;
/** How many datagrams may wait in the page to be sent. Further ones are dropped. */
const maxQueuedDatagrams = 8;
/** How long `close` waits for the last messages to be acknowledged. */
const lingerMs = 1000;

/** Adds the standard's newer names. Some browsers have only these, and some only the older ones. */
interface Datagrams extends WebTransportDatagramDuplexStream {
  createWritable?(): WritableStream;
  incomingMaxBufferedDatagrams?: number;
  outgoingMaxBufferedDatagrams?: number;
}

function ignore(): void {}

/**
 * Dials WebTransport to the server whose `orrery/connect` is at `url`. The socket closes itself
 * soon after UDP becomes blocked. With an offer it is a datagram path, which the server watches.
 */
export function openWebTransport(url: URL, listener: SocketListener, offer?: Offer): Socket {
  const stop = new AbortController();
  let transport: WebTransport | undefined;
  let messages: WritableStreamDefaultWriter | undefined;
  let datagrams: WritableStreamDefaultWriter | undefined;
  let checksLeft = maxDialChecks;
  const watchdog = setInterval(() => {
    checksLeft--;
    if (checksLeft === 0) fail();
  }, checkIntervalMs);

  const socket: Socket = {
    send(message) {
      const bytes = bytesOf(message);
      const length: number[] = [];
      writeUvarint(length, bytes.length);
      messages?.write(concat(length, bytes)).catch(ignore);
    },
    sendDatagram(datagram) {
      // The writer queues without limit and regardless of age, and a late datagram is worse than a lost one.
      if (datagrams && (datagrams.desiredSize ?? 0) > -maxQueuedDatagrams) {
        datagrams.write(datagram).catch(ignore);
      }
    },
    close() {
      if (stop.signal.aborted) return;
      stop.abort();
      clearInterval(watchdog);
      const timeout = new Promise((resolve) => setTimeout(resolve, lingerMs));
      const closeTransport = () => transport?.close();
      Promise.race([messages?.close(), timeout]).finally(closeTransport).catch(ignore);
    },
  };

  function fail(): void {
    socket.close();
    listener.closed(socket);
  }

  async function readAll(
    from: ReadableStream<Bytes>,
    onData: (bytes: Bytes) => void,
  ): Promise<void> {
    const reader = from.getReader();
    while (true) {
      const { value } = await reader.read();
      if (!value) return;
      checksLeft = maxSilentChecks;
      onData(value);
    }
  }

  /** The endpoint is fetched on every dial, since a restarted server has another certificate. */
  async function fetchEndpoint(address: URL): Promise<Endpoint> {
    const response = await fetch(new URL(`webtransport${url.search}`, address), {
      signal: stop.signal,
    });
    return response.json();
  }

  async function run(): Promise<void> {
    const address = new URL(url.href.replace("ws", "http"));
    const endpoint = offer ?? (await fetchEndpoint(address));
    const { host = address.hostname, port = address.port, hashes } = endpoint;
    const path = `/orrery/connect${offer ? `?ticket=${offer.ticket}` : ""}`;
    stop.signal.throwIfAborted();
    const serverCertificateHashes = hashes?.map((hash) => ({
      algorithm: "sha-256",
      value: Uint8Array.from(atob(hash), (char) => char.charCodeAt(0)),
    }));
    transport = new WebTransport(
      `https://${host}:${port || (address.protocol === "http:" ? 80 : 443)}${path}`,
      serverCertificateHashes && { serverCertificateHashes },
    );
    transport.closed.catch(ignore);
    await transport.ready;
    const stream = await transport.createBidirectionalStream();
    const duplex: Datagrams = transport.datagrams;
    // Enlarge the queues, so that datagrams are not dropped during a slow animation frame, and
    // writes do not each wait for a turn of the event loop.
    duplex.incomingHighWaterMark = duplex.incomingMaxBufferedDatagrams = 64;
    duplex.outgoingHighWaterMark = duplex.outgoingMaxBufferedDatagrams = 16;
    duplex.outgoingMaxAge = checkIntervalMs;
    datagrams = (duplex.createWritable?.() ?? duplex.writable).getWriter();
    messages = stream.writable.getWriter();
    // The server learns of a stream only from its first bytes, so send an empty message.
    socket.send("");
    checksLeft = maxSilentChecks;
    if (offer) clearInterval(watchdog);
    listener.opened(socket);
    readAll(duplex.readable, (datagram) => listener.received(socket, datagram, true)).catch(ignore);
    await readAll(
      stream.readable,
      messageSplitter((message) => listener.received(socket, message, false)),
    );
  }

  run().then(fail, fail);
  return socket;
}

function concat(a: ArrayLike<number>, b: Bytes): Bytes {
  const both = new Uint8Array(a.length + b.length);
  both.set(a);
  both.set(b, a.length);
  return both;
}

/**
 * Returns a function that takes a stream's chunks and calls `onData` with each message in them. A
 * message is a uvarint length and that many bytes. Empty ones are keep-alives, and are skipped.
 */
export function messageSplitter(onData: (message: Bytes) => void): (chunk: Bytes) => void {
  // `message` is undefined while the length is being read. `weight` is that of its next byte.
  let message: Bytes | undefined;
  let size = 0;
  let weight = 1;
  let filled = 0;
  return (chunk) => {
    let at = 0;
    while (at < chunk.length) {
      if (message) {
        const bytes = chunk.subarray(at, at + size - filled);
        message.set(bytes, filled);
        at += bytes.length;
        filled += bytes.length;
      } else {
        const byte = chunk[at++] as number;
        size += (byte & 127) * weight;
        weight *= 128;
        if (byte < 128) message = new Uint8Array(size);
      }
      if (message && filled === size) {
        if (size) onData(message);
        message = undefined;
        size = 0;
        weight = 1;
        filled = 0;
      }
    }
  };
}
