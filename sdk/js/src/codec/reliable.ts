import { malformed, OrreryError } from "../error.js";
import { decode } from "./decode.js";
import { Reader } from "./reader.js";
import type { Entry } from "./schema.js";

/** A command's result or one of the game's messages. Unlike frames, these are never dropped. */
export type ReliableMessage =
  | { command: number; error: OrreryError | undefined }
  | { name: string; from: number; value: unknown };

/**
 * Reads the reliable messages at the end of an update. `types` is the schema's list of messages.
 */
export function readReliableMessages(r: Reader, types: Entry[]): ReliableMessage[] {
  const result: ReliableMessage[] = [];
  while (r.remaining) {
    const tag = r.uvarint();
    const body = new Reader(r.bytes(r.uvarint()));
    if (tag === 0) {
      result.push({ command: body.uvarint(), error: parseError(body.text(body.remaining)) });
    } else {
      const { name, type } = types[tag - 1] ?? malformed(`there is no message ${tag - 1}`);
      result.push({ name, from: body.uvarint(), value: decode(body, type) });
    }
  }
  return result;
}

/**
 * Parses a command's result, which is "" on success, and otherwise a code, a space and a reason.
 */
function parseError(text: string): OrreryError | undefined {
  const [code, ...words] = text.split(" ");
  if (!code) return undefined;
  const retry = code === "busy" || code === "flood";
  return new OrreryError(code, words.join(" "), retry);
}
