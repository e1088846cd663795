// The admin token belongs to this tab, and survives a reload.
//
// The game's page has the same origin as the console. It would be sent a cookie, and it can read
// sessionStorage if the tab navigates to it. So sessionStorage holds the token XORed with a random
// mask, and the mask is in the history entry's state, which no other page can read. Signing out
// deletes the masked token, which makes the masks in earlier entries useless.

/** The mask, or the masked token. */
interface Share {
  /** A mask and the token that it masks have the same id. */
  id: number;
  codes: number[];
}

const key = `orrery admin ${location.pathname}`;
let mask: Share | null = history.state;
let token = restoreToken();

function restoreToken(): string | undefined {
  const masked: Share | null = JSON.parse(sessionStorage.getItem(key) ?? "null");
  if (!masked || masked.id !== mask?.id) return undefined;
  return String.fromCharCode(...xor(masked.codes, mask.codes));
}

function xor(a: number[], b: number[]): number[] {
  return a.map((code, i) => code ^ (b[i] ?? 0));
}

/** The token, if the operator is signed in. */
export const currentToken = () => token;

export function saveToken(text: string): void {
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

// Following a link makes a history entry with no state, so give it the mask.
addEventListener("hashchange", () => history.replaceState(mask, ""));
