import { decode } from "./decode.js";
import { malformed, OrreryError } from "./error.js";
import { Reader } from "./reader.js";
import type { Entry } from "./schema.js";

/** A command's result, or one of the game's messages. */
export type Notice =
  { command: number; error: OrreryError | undefined } | { name: string; from: number; value: unknown };

/** Reads the notices that end an update. */
export function readNotices(r: Reader, messages: Entry[]): Notice[] {
  const notices: Notice[] = [];
  while (r.left) {
    const tag = r.uvarint();
    const body = new Reader(r.bytes(r.uvarint()));
    if (tag === 0) {
      notices.push({ command: body.uvarint(), error: failure(body.text(body.left)) });
    } else {
      const { name, type } = messages[tag - 1] ?? malformed(`there is no message ${tag - 1}`);
      notices.push({ name, from: body.uvarint(), value: decode(body, type) });
    }
  }
  return notices;
}

function failure(text: string): OrreryError | undefined {
  const [code, ...words] = text.split(" ");
  return code ? new OrreryError(code, words.join(" "), code === "busy" || code === "flood") : undefined;
}
