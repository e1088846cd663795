/**
 * Reports whether to dial without calling `checkReachable` first, after this many failed dials.
 *
 * Browsers delay new WebSockets after failed ones, Chromium for up to 5 s and Firefox for up to a
 * minute, but they do not count failed HTTP requests. So most dials wait until a request has been
 * answered. A few, ever more rarely, go unchecked, in case the page's requests are blocked.
 */
export function mayDialUnchecked(failures: number): boolean {
  // This is true for 0 and for powers of two.
  return (failures & (failures - 1)) === 0;
}

/**
 * Makes a small request to the server whose `orrery/connect` is at `url`, and reports whether it is
 * up. A status from 500 up means that it is not, since a proxy answers 502 in its place.
 */
export function checkReachable(url: URL, callback: (up: boolean) => void): void {
  const address = new URL(`webtransport${url.search}`, url.href.replace("ws", "http"));
  fetch(address, { cache: "no-store", signal: AbortSignal.timeout(15_000) }).then(
    ({ status }) => callback(status < 500),
    () => callback(false),
  );
}
