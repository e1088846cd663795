/**
 * Reports whether a dial may go ahead without asking, after so many in a row have failed to open. Browsers hold back new
 * WebSockets after failed ones, Chromium for up to 5 s and Firefox for up to a minute, but do not count failed requests.
 * So most dials wait for a request to be answered. Ever fewer do not, for a page whose requests are blocked.
 */
export function dialsUnasked(failures: number): boolean {
  return (failures & (failures - 1)) === 0; // 0, or a power of two
}

/** Asks the server whose `orrery/connect` is at `url` for something small. A proxy answers 502 for one that is down. */
export function askIfUp(url: URL, answer: (up: boolean) => void): void {
  const address = new URL(`webtransport${url.search}`, url.href.replace("ws", "http"));
  fetch(address, { cache: "no-store", signal: AbortSignal.timeout(15_000) }).then(
    ({ status }) => answer(status < 500),
    () => answer(false),
  );
}
