import { zero } from "./decode.js";
import type { Bounds, Fixed, Type } from "./schema.js";

/**
 * Returns the value that an input takes when the player releases it, by the same rules as the
 * server. A field takes the `neutral` value of its tag, or else the value nearest to zero within
 * its bounds. An angle, or a field tagged `keep`, keeps the value that it has in `held`.
 */
export function neutral(type: Type, held?: unknown): unknown {
  const members = held as Record<string, unknown> | undefined;
  if (type.kind === "struct") {
    return Object.fromEntries(
      (type.fields ?? []).map(({ name, type }) => [name, neutral(type, members?.[name])]),
    );
  }
  if (type.kind === "array") {
    return Array.from({ length: type.length ?? 0 }, (_, i) => neutral(type.elem, members?.[i]));
  }

  const text = type.neutral;
  const keepsValue = type.keep || ((type as Fixed).angle && text === undefined);
  if (keepsValue && held !== undefined) return held;
  const { min = -Infinity, max = Infinity } = type as Bounds;
  const number = text ?? Math.min(Math.max(0, min), max);
  const zeroValue = zero(type);
  if (typeof zeroValue === "bigint") return BigInt(number);
  if (typeof zeroValue === "number") return Number(number);
  if (typeof zeroValue === "boolean") return text === "true";
  return text ?? zeroValue;
}
