import { decode } from "./decode.js";
import { malformed } from "./error.js";
import { Reader } from "./reader.js";
import type { Entry } from "./schema.js";

/** A command's result, whose error is empty on success, or one of the game's messages. */
export type Notice = { command: number; error: string } | { name: string; from: number; value: unknown };

/** Reads the notices that end an update. */
export function readNotices(r: Reader, messages: Entry[]): Notice[] {
  const notices: Notice[] = [];
  while (r.left) {
    const tag = r.uvarint();
    const body = new Reader(r.bytes(r.uvarint()));
    if (tag === 0) {
      notices.push({ command: body.uvarint(), error: body.text(body.left) });
    } else {
      const { name, type } = messages[tag - 1] ?? malformed(`there is no message ${tag - 1}`);
      notices.push({ name, from: body.uvarint(), value: decode(body, type) });
    }
  }
  return notices;
}
