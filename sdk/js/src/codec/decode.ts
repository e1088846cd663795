import { malformed } from "../error.js";
import { Reader } from "./reader.js";
import { fromSteps, type Type } from "./schema.js";

export type ValueReader = (r: Reader, type: Type) => unknown;

/**
 * Builds a value by calling `leaf` for each of its leaves in order. The leaves of a type are its
 * fields, with structs and arrays flattened.
 */
export function assemble(type: Type, leaf: (type: Type) => unknown): unknown {
  if (type.kind === "array") {
    const items = new Array<unknown>(type.length ?? 0);
    for (let i = 0; i < items.length; i++) items[i] = assemble(type.elem, leaf);
    return items;
  }
  if (type.kind !== "struct") return leaf(type);
  const value: Record<string, unknown> = {};
  for (const field of type.fields ?? []) value[field.name] = assemble(field.type, leaf);
  return value;
}

/** Converts the whole number that was sent for a bool, fixed, enum or integer to its value. */
export function fromNumber(type: Type, n: number): unknown {
  switch (type.kind) {
    case "bool":
      return n !== 0;
    case "fixed":
      return fromSteps(type, n);
    case "enum":
      // Go lets an enum hold any number, and a malformed welcome may have no names.
      return type.names?.[n] ?? String(n);
    default:
      return n;
  }
}

/**
 * Reads a value, which must take up all the remaining bytes of `r`. If the value is a list,
 * `readItem` reads each of its items.
 */
export function decode(r: Reader, type: Type, readItem?: ValueReader): unknown {
  const value = read(r, type, readItem);
  if (r.remaining) malformed("a value has bytes left over");
  return value;
}

/** Returns a type's zero value, which is what bytes that are all zero decode to. */
export function zero(type: Type): unknown {
  return assemble(type, (leaf) => read(new Reader(new Uint8Array(8)), leaf));
}

/** Reads the next value. If it is a list, `readItem` reads each of its items. */
export function read(r: Reader, type: Type, readItem: ValueReader = read): unknown {
  switch (type.kind) {
    case "struct":
    case "array":
      return assemble(type, (leaf) => read(r, leaf));
    case "bool":
      return readBool(r);
    case "int":
    case "fixed":
    case "enum":
    case "entity":
    case "time":
      return fromNumber(type, r.varint());
    case "int64":
      return readFixedWidth(r, 8).getBigInt64(0, true);
    case "uint64":
      return readFixedWidth(r, 8).getBigUint64(0, true);
    case "float32":
      return readFixedWidth(r, 4).getFloat32(0, true);
    case "float64":
      return readFixedWidth(r, 8).getFloat64(0, true);
    case "string":
      return r.text(r.uvarint());
    case "optional":
      return readBool(r) ? read(r, type.elem) : null;
    case "list": {
      const length = r.uvarint();
      if (length > r.remaining) malformed("a list is longer than its bytes");
      const items = [];
      while (items.length < length) items.push(readItem(r, type.elem));
      return items;
    }
    default:
      return malformed(`its schema has the unknown kind "${(type as Type).kind}"`);
  }
}

function readBool(r: Reader): boolean {
  const byte = r.bits(8);
  if (byte > 1) malformed("a flag is neither 0 nor 1");
  return byte === 1;
}

function readFixedWidth(r: Reader, size: number): DataView {
  const bytes = r.bytes(size);
  return new DataView(bytes.buffer, bytes.byteOffset, size);
}
