import { OrreryError } from "./error.js";

/** Resolves an address against the page, under a scheme that is secure if the address's own is. */
export function locate(address: string | URL, scheme: "http" | "ws"): URL {
  try {
    const url = new URL(address, globalThis.document?.baseURI ?? globalThis.location?.href);
    return new URL(url.href.replace(/^(http|ws)/, scheme));
  } catch (error) {
    throw unusable(address, error);
  }
}

/** The address of one of the engine's routes, under the game's page. That is a folder, with or without its last slash. */
export function route(page: string | URL, name: string, scheme: "http" | "ws"): URL {
  const url = locate(page, scheme);
  url.pathname = `${url.pathname.replace(/\/$/, "")}/orrery/${name}`;
  url.hash = "";
  return url;
}

export function unusable(address: string | URL, error: unknown): OrreryError {
  return new OrreryError("invalid", `cannot connect to ${address}: ${(error as Error).message}`);
}
