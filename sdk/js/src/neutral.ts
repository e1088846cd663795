import { zero } from "./decode.js";
import type { Bounds, Fixed, Type } from "./schema.js";

/**
 * An input that has been let go, as the server makes it. A field goes to the neutral value of its tag, or else as near
 * to zero as its bounds allow. An angle, and a field tagged `keep`, stays as it was `held`.
 */
export function neutral(type: Type, held?: unknown): unknown {
  const parts = held as Record<string, unknown> | undefined;
  if (type.kind === "struct") {
    return Object.fromEntries((type.fields ?? []).map(({ name, type }) => [name, neutral(type, parts?.[name])]));
  }
  if (type.kind === "array") return Array.from({ length: type.length ?? 0 }, (_, i) => neutral(type.elem, parts?.[i]));

  const text = type.neutral;
  const kept = type.keep || ((type as Fixed).angle && text === undefined);
  if (kept && held !== undefined) return held;
  const { min = -Infinity, max = Infinity } = type as Bounds;
  const number = text ?? Math.min(Math.max(0, min), max);
  const blank = zero(type);
  if (typeof blank === "bigint") return BigInt(number);
  if (typeof blank === "number") return Number(number);
  if (typeof blank === "boolean") return text === "true";
  return text ?? blank;
}
