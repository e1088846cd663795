import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

/** Stands between pages and a test's server until the test ends, as a network that can fail. */
export async function relay(serverUrl: string) {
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
  await once(listener.listen(0, "127.0.0.1"), "listening");

  const cut = () => {
    down = true;
    for (const socket of [...pairs].flat()) socket.destroy();
    pairs.clear();
  };
  onTestFinished(() => {
    cut();
    listener.close();
  });
  return {
    url: `http://127.0.0.1:${(listener.address() as AddressInfo).port}/`,
    /** Breaks every connection, and each new one until `mend`. */
    cut,
    mend() {
      down = false;
    },
    /** Leaves the present connections open, and loses all that the server sends on them. */
    deafen() {
      for (const [page, server] of pairs) server.unpipe(page).resume();
    },
  };
}
