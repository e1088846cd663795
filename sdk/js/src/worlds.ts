import { OrreryError } from "./error.js";
import { routeAddress } from "./transport/address.js";

/** A world in the result of `listWorlds`. Only worlds that have set a label are listed. */
export interface Listing {
  readonly kind: string;
  readonly key: string;
  /** The invitation code of a private world, or "". */
  readonly invitation: string;
  readonly label: string;
  readonly players: number;
  /** The most players that the world admits, or 0 if there is no limit. */
  readonly maxPlayers: number;
}

/** Options for `listWorlds`. */
export interface ListOptions {
  /** The address of the game's server, as for `connect`. */
  url?: string | URL | undefined;
}

/** Lists the open worlds that have a label. Rejects with an `OrreryError`. */
export async function listWorlds(options: ListOptions = {}): Promise<Listing[]> {
  const address = routeAddress(options.url ?? ".", "worlds", "http");
  try {
    const response = await fetch(address, { signal: AbortSignal.timeout(15_000) });
    if (!response.ok) throw new Error(`status ${response.status}`);
    const listings: Partial<Listing>[] | null = await response.json();
    return (listings ?? []).map(
      (listing) => ({ invitation: "", maxPlayers: 0, ...listing }) as Listing,
    );
  } catch (error) {
    throw new OrreryError(
      "lost",
      `could not list the worlds at ${address}: ${(error as Error).message}`,
      true,
    );
  }
}
