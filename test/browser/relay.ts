import { createSocket, type Socket as UdpSocket } from "node:dgram";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import { onTestFinished } from "vitest";

/**
 * Stands between pages and a test's server until the test ends, as a network that can fail. Unless it is asked to pass
 * UDP too, its pages use WebSocket.
 */
export async function relay(serverUrl: string, { udp = false } = {}) {
  const { hostname, port } = new URL(serverUrl);
  const pairs = new Set<[page: Socket, server: Socket]>();
  let down = false;
  const listener = createServer((page) => {
    if (down) return void page.destroy();
    const pair: [Socket, Socket] = [page, connect(Number(port), hostname)];
    pairs.add(pair);
    page.pipe(pair[1]).pipe(page);
    for (const socket of pair) socket.setNoDelay().on("error", () => pair.map((end) => end.destroy()));
  });
  const datagrams = await listenOnBoth(listener);
  const flows = new Map<number, UdpSocket>(); // by the page's port
  const pass = (from: UdpSocket, packet: Buffer, to: number) => udp && !down && from.send(packet, to, hostname);
  datagrams.on("message", (packet, page) => {
    const flow = flows.get(page.port) ?? createSocket("udp4", (answer) => pass(datagrams, answer, page.port));
    flows.set(page.port, flow);
    pass(flow, packet, Number(port));
  });

  const cut = () => {
    down = true;
    for (const socket of [...pairs].flat()) socket.destroy();
    pairs.clear();
  };
  onTestFinished(() => {
    cut();
    listener.close();
    for (const socket of [datagrams, ...flows.values()]) socket.close();
  });
  return {
    url: `http://127.0.0.1:${(listener.address() as AddressInfo).port}/`,
    /** Breaks every connection, and each new one until `mend`. */
    cut,
    mend() {
      down = false;
    },
    /** Loses every UDP packet from now on. */
    blockUdp() {
      udp = false;
    },
    /** Leaves the present connections open, and loses all that the server sends on them. */
    deafen() {
      for (const [page, server] of pairs) server.unpipe(page).resume();
    },
  };
}

/** Finds a port that is free for both TCP and UDP, and returns the UDP socket. */
async function listenOnBoth(listener: Server): Promise<UdpSocket> {
  for (let tries = 20; ; tries--) {
    await once(listener.listen(0, "127.0.0.1"), "listening");
    const socket = createSocket("udp4");
    try {
      await once(socket.bind((listener.address() as AddressInfo).port, "127.0.0.1"), "listening");
      return socket;
    } catch (error) {
      socket.close();
      await once(listener.close(), "close");
      if (!tries) throw error;
    }
  }
}
