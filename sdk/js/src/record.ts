import { assemble, decode, zero } from "./decode.js";
import { malformed } from "./error.js";
import { Reader } from "./reader.js";
import type { Entry, Type } from "./schema.js";

/** A straight line through time, in 1/128 steps. */
export class Track {
  readonly tick: number;
  readonly value: number;
  readonly rate: number;

  constructor(tick: number, value: number, rate: number) {
    this.tick = tick;
    this.value = value;
    this.rate = rate;
  }

  at(tick: number): number {
    return this.value + this.rate * (tick - this.tick);
  }
}

/** Flags and numbers are kept as they travel; a bytes leaf is decoded once, on arrival. */
export type Leaf = number | Track | { readonly value: unknown };

/** A component type, with its structs and arrays opened up. */
export interface Layout extends Entry {
  leaves: Type[];
  zero: Leaf[];
  smooth: boolean;
}

/** One component of one entity. Immutable: a part that did not change is the same object in the next record. */
export interface Part {
  readonly layout: Layout;
  readonly leaves: readonly Leaf[];
}

/** The protocol's record: an entity's id and some of its components. Immutable. */
export interface EntityRecord {
  readonly id: number;
  readonly parts: readonly Part[];
}

export function layOut(entry: Entry): Layout {
  const leaves: Type[] = [];
  assemble(entry.type, (leaf) => leaves.push(leaf) > 4096 && malformed("a type is too large"));
  const zero = leaves.map(zeroLeaf);
  return { ...entry, leaves, zero, smooth: zero.some((leaf) => leaf instanceof Track) };
}

function zeroLeaf(type: Type): Leaf {
  if (type.kind === "fixed" && type.smooth) return new Track(0, 0, 0);
  return ["bool", "int", "enum", "entity", "time", "fixed"].includes(type.kind) ? 0 : { value: zero(type) };
}

/** Reads a record delta against `old`, in the update for `tick`. */
export function readRecord(r: Reader, old: EntityRecord, layouts: Layout[], tick: number): EntityRecord {
  const parts = r.bit() ? readList(r, old, layouts) : old.parts;
  return { id: old.id, parts: parts.map((part) => readPart(r, part, tick)) };
}

function readList(r: Reader, old: EntityRecord, layouts: Layout[]): Part[] {
  const parts: Part[] = [];
  for (let type = 0; r.bit(); type++) {
    type += r.small(0);
    const layout = layouts[type] ?? malformed(`there is no component ${type}`);
    parts.push(old.parts.find((part) => part.layout === layout) ?? { layout, leaves: layout.zero });
  }
  return parts;
}

function readPart(r: Reader, old: Part, tick: number): Part {
  const { layout } = old;
  if (old.leaves.length > 1 && !r.bit()) return old;
  const leaves = old.leaves.map((leaf, i) => (r.bit() ? readLeaf(r, layout.leaves[i] as Type, leaf, tick) : leaf));
  return leaves.every((leaf, i) => leaf === old.leaves[i]) ? old : { layout, leaves };
}

function readLeaf(r: Reader, type: Type, old: Leaf, tick: number): Leaf {
  if (old instanceof Track) {
    const rate = r.bit() ? 64 * (Math.trunc(old.rate / 64) + r.signed(r.small(0))) : r.signed(r.small(12));
    const miss = r.bit() ? 64 * r.signed(r.small(0)) : r.signed(r.wide());
    return new Track(tick, old.at(tick) - old.rate + rate + miss, rate);
  }
  if (typeof old === "number") {
    return type.kind === "bool" ? 1 - old : old + r.signed(r.small(3));
  }
  const length = r.small(3);
  if (length > r.left) malformed("it ends too soon");
  const bytes = Uint8Array.from({ length }, () => r.bits(8));
  return { value: length ? decode(new Reader(bytes), type) : zero(type) };
}
