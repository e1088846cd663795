import { route } from "./address.js";
import { OrreryError } from "./error.js";

/** A world that has given itself a label. */
export interface Listing {
  readonly kind: string;
  readonly key: string;
  /** The code that leads to a private world, or "". */
  readonly invitation: string;
  readonly label: string;
  readonly players: number;
  /** 0 means no limit. */
  readonly maxPlayers: number;
}

/** Where `listWorlds` asks. */
export interface ListOptions {
  /** As for `connect`. */
  url?: string | URL | undefined;
}

/** Lists the open worlds. Rejects with an `OrreryError`. */
export async function listWorlds(options: ListOptions = {}): Promise<Listing[]> {
  const address = route(options.url ?? ".", "worlds", "http");
  try {
    const response = await fetch(address, { signal: AbortSignal.timeout(15_000) });
    if (!response.ok) throw new Error(`status ${response.status}`);
    const listings: Partial<Listing>[] | null = await response.json();
    return (listings ?? []).map((listing) => ({ invitation: "", maxPlayers: 0, ...listing }) as Listing);
  } catch (error) {
    throw new OrreryError("lost", `could not list the worlds at ${address}: ${(error as Error).message}`, true);
  }
}
