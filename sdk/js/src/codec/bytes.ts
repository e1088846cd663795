import { malformed } from "../error.js";
import { decode, read, type ValueReader, zero } from "./decode.js";
import { Reader } from "./reader.js";
import type { Type } from "./schema.js";

/** A leaf that is sent as bytes. It is immutable. */
export interface BytesLeaf {
  readonly value: unknown;
  readonly bytes: Uint8Array;
  /** For a list, where each item starts in the bytes, and where the last one ends. */
  readonly starts: readonly number[];
}

/** A range of a leaf's new bytes that was kept from its old ones, which were `shift` earlier. */
interface Kept {
  start: number;
  end: number;
  shift: number;
}

/** Bytes of this size or more are edited. Shorter ones are replaced. */
const minEdited = 32;

export function zeroBytes(type: Type): BytesLeaf {
  return { value: zero(type), bytes: new Uint8Array(), starts: [] };
}

/** Reads the change to a leaf, and returns the new leaf. */
export function readBytes(r: Reader, type: Type, old: BytesLeaf): BytesLeaf {
  const pieces: Uint8Array[] = [];
  const kept: Kept[] = [];
  const rest = new Reader(old.bytes);
  let size = 0;
  const add = (piece: Uint8Array) => {
    pieces.push(piece);
    size += piece.length;
  };
  const keep = (count: number) => {
    kept.push({ start: size, end: size + count, shift: size - rest.offset });
    add(rest.bytes(count));
  };
  if (old.bytes.length < minEdited) {
    add(readAdded(r));
  } else {
    while (r.bit()) {
      keep(r.small(3));
      rest.skip(r.small(3));
      add(readAdded(r));
    }
    keep(rest.remaining);
  }
  if (!size) return zeroBytes(type);

  const bytes = new Uint8Array(size);
  for (const piece of pieces.reverse()) {
    size -= piece.length;
    bytes.set(piece, size);
  }
  const starts: number[] = [];
  const readItem = itemReader(old, kept, starts);
  const value = decode(new Reader(bytes), type, readItem);
  starts.push(bytes.length);
  return { value, bytes, starts };
}

function readAdded(r: Reader): Uint8Array {
  const length = r.small(3);
  if (length > r.remaining) malformed("it ends too soon");
  return new Uint8Array(length).map(() => r.bits(8));
}

/**
 * Returns a function that reads the next item of a list, and adds its offset to `starts`. An item
 * whose bytes were all kept is taken from the old list, and is not decoded again.
 */
function itemReader(old: BytesLeaf, kept: Kept[], starts: number[]): ValueReader {
  let range = 0;
  let index = 0;
  return (r, type) => {
    const at = r.offset;
    starts.push(at);
    while ((kept[range]?.end ?? Infinity) <= at) range++;
    const { start = Infinity, end = 0, shift = 0 } = kept[range] ?? {};
    if (at < start) return read(r, type);
    while ((old.starts[index] ?? Infinity) < at - shift) index++;
    const itemEnd = (old.starts[index + 1] ?? Infinity) + shift;
    if (old.starts[index] !== at - shift || itemEnd > end) return read(r, type);
    r.skip(itemEnd - at);
    return (old.value as unknown[])[index];
  };
}
