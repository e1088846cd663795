import { resolveAddress } from "./address.js";

/** How long a node of a cluster may be silent, or take to be dialled, before the next is tried. */
export const nodeTimeoutMs = 3000;
/** More redirects in a row than this count as a failure, so that the client backs off. */
const maxRedirects = 8;

/** Chooses which node of a cluster to dial. With a lone server there is only one address. */
export class NodeList {
  /** The address of the `orrery/connect` to dial next. */
  url: URL;
  /** Whether the server has named other nodes, or has redirected the client. */
  clustered = false;

  /** The address that the game gave, which may be a load balancer's. */
  readonly #home: URL;
  #known: URL[] = [];
  #redirects = 0;
  #tries = 0;

  constructor(home: URL) {
    this.#home = home;
    this.url = home;
  }

  /** Records the nodes that a welcome lists. */
  setKnown(addresses: readonly string[]): void {
    this.#known = addresses.flatMap((address) => connectAddress(address) ?? []);
    this.clustered = this.#known.length > 0;
  }

  /**
   * Follows a redirect. With no address, the same node is dialled again. Returns false if there
   * have been too many redirects in a row.
   */
  redirect(address = ""): boolean {
    this.#redirects++;
    if (this.#redirects > maxRedirects) return false;
    this.url = connectAddress(address) ?? this.url;
    this.clustered = true;
    return true;
  }

  /** Call this when a frame arrives, which shows that the redirects led somewhere. */
  resetRedirects(): void {
    this.#redirects = 0;
  }

  /** Moves on to another node after a failure. */
  tryNext(): void {
    const all = [...this.#known, this.#home];
    const next = () => all[this.#tries++ % all.length] ?? this.#home;
    const url = next();
    this.url = url.href === this.url.href ? next() : url;
    this.#redirects = 0;
  }
}

/** Returns the `orrery/connect` of a node's page, or undefined if the address is not valid. */
function connectAddress(address: string): URL | undefined {
  try {
    return /^https?:/.test(address) ? resolveAddress(`${address}/orrery/connect`, "ws") : undefined;
  } catch {
    return undefined;
  }
}
