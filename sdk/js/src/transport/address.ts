import { OrreryError } from "../error.js";

/** Resolves an address against the page's, and gives it `scheme`. A secure address stays secure. */
export function resolveAddress(address: string | URL, scheme: "http" | "ws"): URL {
  try {
    const url = new URL(address, globalThis.document?.baseURI ?? globalThis.location?.href);
    return new URL(url.href.replace(/^(http|ws)/, scheme));
  } catch (error) {
    throw badAddressError(address, error);
  }
}

/**
 * Returns the address of one of the engine's routes, which lie under `orrery/` in the game's
 * folder. `page` is that folder, with or without a trailing slash.
 */
export function routeAddress(page: string | URL, name: string, scheme: "http" | "ws"): URL {
  const url = resolveAddress(page, scheme);
  url.pathname = `${url.pathname.replace(/\/$/, "")}/orrery/${name}`;
  url.hash = "";
  return url;
}

export function badAddressError(address: string | URL, error: unknown): OrreryError {
  return new OrreryError("invalid", `cannot connect to ${address}: ${(error as Error).message}`);
}
