import { locate } from "./address.js";

/** How long a node of a cluster may be silent, or take to be dialled, before the next is tried. */
export const nodeMs = 3000;
const maxHops = 8; // a client that is sent on more often in a row takes that for a failure, and pauses

/** A client's way round a cluster. With a lone server it only ever has the one address. */
export class Nodes {
  /** The `orrery/connect` to dial. */
  url: URL;
  /** Whether the server has shown itself to be one of several. */
  many = false;

  readonly #home: URL; // what the game said to connect to, which may be a load balancer
  #known: URL[] = [];
  #hops = 0;
  #tries = 0;

  constructor(home: URL) {
    this.url = this.#home = home;
  }

  /** Takes a welcome's addresses. */
  learn(addresses: readonly string[]): void {
    this.#known = addresses.flatMap((address) => connectAt(address) ?? []);
    this.many = this.#known.length > 0;
  }

  /** Turns to where a goodbye leads, or with no address stays. Returns false if it is time for a pause instead. */
  follow(address = ""): boolean {
    if (++this.#hops > maxHops) return false;
    this.url = connectAt(address) ?? this.url;
    this.many = true;
    return true;
  }

  /** Says that a world is in view. */
  arrive(): void {
    this.#hops = 0;
  }

  /** Turns to another node, after a failure. */
  tryNext(): void {
    const all = [...this.#known, this.#home];
    const next = () => all[this.#tries++ % all.length] ?? this.#home;
    const url = next();
    this.url = url.href === this.url.href ? next() : url;
    this.#hops = 0;
  }
}

function connectAt(address: string): URL | undefined {
  try {
    return /^https?:/.test(address) ? locate(`${address}/orrery/connect`, "ws") : undefined;
  } catch {
    return undefined;
  }
}
