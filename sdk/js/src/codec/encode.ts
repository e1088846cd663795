import { OrreryError } from "../error.js";
import { type Bounds, type Entry, type Type, toSteps } from "./schema.js";

const maxVarint = 1e15;
const maxFloat32 = 3.4028234663852886e38;
/** The server accepts messages of up to 64 KiB, and a message's header is at most 49 bytes. */
const maxValueBytes = 65536 - 49;

/** Returns a value's bytes, or throws an error that names the field that is wrong. */
export function encode(entry: Entry, value: unknown): number[] {
  const out: number[] = [];
  write(out, entry.type, value, entry.name);
  if (out.length > maxValueBytes) invalid(entry.name, `at most ${maxValueBytes} bytes`, out.length);
  return out;
}

/** Appends an unsigned LEB128 number. It uses arithmetic, since shifts stop at 32 bits. */
export function writeUvarint(out: number[], n: number): void {
  for (; n >= 128; n = Math.floor(n / 128)) out.push((n % 128) + 128);
  out.push(n);
}

function writeVarint(out: number[], n: number): void {
  writeUvarint(out, n < 0 ? -2 * n - 1 : 2 * n);
}

/** Checks a value and appends it. `path` names the value in errors. */
function write(out: number[], type: Type, value: unknown, path: string): void {
  switch (type.kind) {
    case "bool":
      if (typeof value !== "boolean") invalid(path, "true or false", value);
      out.push(Number(value));
      break;
    case "int":
    case "entity":
    case "time": {
      if (!Number.isInteger(value)) invalid(path, "a whole number", value);
      const bounds = type.kind === "entity" ? { min: 0, ...type } : type;
      writeVarint(out, checkNumber(bounds, value, path, maxVarint));
      break;
    }
    case "fixed":
      writeVarint(out, toSteps(type, checkNumber(type, value, path, maxVarint * type.step)));
      break;
    case "float32":
      writeFixedWidth(out, 4, (data) =>
        data.setFloat32(0, checkNumber(type, value, path, maxFloat32), true),
      );
      break;
    case "float64":
      writeFixedWidth(out, 8, (data) =>
        data.setFloat64(0, checkNumber(type, value, path, Number.MAX_VALUE), true),
      );
      break;
    case "int64":
    case "uint64": {
      const wrap = type.kind === "int64" ? BigInt.asIntN : BigInt.asUintN;
      if (typeof value !== "bigint" || wrap(64, value) !== value) {
        invalid(path, `a bigint that fits ${type.kind}`, value);
      }
      checkRange(type, value, path, Infinity);
      writeFixedWidth(out, 8, (data) => data.setBigInt64(0, value, true));
      break;
    }
    case "enum": {
      const index = type.names.indexOf(value as string);
      if (index < 0) invalid(path, `one of ${type.names.join(", ")}`, value);
      writeVarint(out, index);
      break;
    }
    case "string": {
      if (typeof value !== "string") invalid(path, "a string", value);
      const length = [...value].length;
      if (length > (type.max ?? Infinity)) invalid(path, `at most ${type.max} characters`, length);
      const bytes = new TextEncoder().encode(value);
      writeUvarint(out, bytes.length);
      for (const byte of bytes) out.push(byte);
      break;
    }
    case "optional":
      out.push(Number(value != null));
      if (value != null) write(out, type.elem, value, path);
      break;
    case "list":
    case "array":
      if (!Array.isArray(value)) invalid(path, "an array", value);
      if (type.kind === "list") {
        if (value.length > (type.max ?? Infinity)) {
          invalid(path, `at most ${type.max} items`, value.length);
        }
        writeUvarint(out, value.length);
      } else if (value.length !== (type.length ?? 0)) {
        invalid(path, `${type.length ?? 0} items`, value.length);
      }
      for (const [i, item] of value.entries()) write(out, type.elem, item, `${path}[${i}]`);
      break;
    case "struct":
      if (typeof value !== "object" || !value) invalid(path, "an object", value);
      for (const field of type.fields ?? []) {
        write(
          out,
          field.type,
          (value as Record<string, unknown>)[field.name],
          `${path}.${field.name}`,
        );
      }
      break;
    default:
      invalid(path, "of a kind that this client knows", (type as Type).kind);
  }
}

function checkNumber(bounds: Bounds, value: unknown, path: string, limit: number): number {
  if (typeof value !== "number" || !Number.isFinite(value)) invalid(path, "a finite number", value);
  checkRange(bounds, value, path, limit);
  return value;
}

function checkRange(bounds: Bounds, value: number | bigint, path: string, limit: number): void {
  const min = Math.max(bounds.min ?? -limit, -limit);
  const max = Math.min(bounds.max ?? limit, limit);
  if (value < min) invalid(path, `at least ${min}`, value);
  if (value > max) invalid(path, `at most ${max}`, value);
}

function writeFixedWidth(out: number[], size: number, fill: (data: DataView) => void): void {
  const bytes = new Uint8Array(size);
  fill(new DataView(bytes.buffer));
  out.push(...bytes);
}

function invalid(path: string, wanted: string, got: unknown): never {
  const text = typeof got === "string" ? JSON.stringify(got.slice(0, 40)) : String(got);
  throw new OrreryError("invalid", `${path} must be ${wanted}, not ${text}`);
}
