// The token stays with this tab, and outlasts a reload. The game's page has the same origin, so it would be sent a
// cookie, and can read the tab's storage once the tab goes there. So the storage has the token masked, and the mask is in
// the history's state, which no other page can read. Signing out makes the masks of earlier entries useless.

interface Half {
  /** Two halves that belong together have the same. */
  id: number;
  codes: number[];
}

const key = `orrery admin ${location.pathname}`;
let mask: Half | null = history.state;
let token = recall();

function recall(): string | undefined {
  const masked: Half | null = JSON.parse(sessionStorage.getItem(key) ?? "null");
  if (!masked || masked.id !== mask?.id) return undefined;
  return String.fromCharCode(...xor(masked.codes, mask.codes));
}

function xor(a: number[], b: number[]): number[] {
  return a.map((code, i) => code ^ (b[i] ?? 0));
}

/** The token, if the operator is signed in. */
export const keptToken = () => token;

export function keepToken(text: string): void {
  token = text;
  mask = { id: Math.random(), codes: [...crypto.getRandomValues(new Uint16Array(text.length))] };
  const codes = text.split("").map((char) => char.charCodeAt(0));
  sessionStorage.setItem(key, JSON.stringify({ id: mask.id, codes: xor(codes, mask.codes) }));
  history.replaceState(mask, "");
}

export function forgetToken(): void {
  token = undefined;
  sessionStorage.removeItem(key);
}

addEventListener("hashchange", () => history.replaceState(mask, "")); // a link makes an entry with no state
