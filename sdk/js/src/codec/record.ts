import { malformed } from "../error.js";
import { assemble, decode, zero } from "./decode.js";
import { Reader } from "./reader.js";
import type { Entry, Type } from "./schema.js";

/**
 * The value of a smooth field, as a straight line through time: it is `value` at `tick`, and
 * changes by `rate` each tick. The unit is 1/128 of the field's precision.
 */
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

/**
 * One field of a component, once its structs and arrays are flattened. Bools and whole numbers are
 * kept as they were sent, smooth fields are tracks, and all others are decoded on arrival.
 */
export type Leaf = number | Track | { readonly value: unknown };

/** A component type, flattened into its leaves. */
export interface Layout extends Entry {
  leaves: Type[];
  /** The leaves that a newly added component starts from. */
  zero: Leaf[];
  /** Whether any leaf is smooth. */
  smooth: boolean;
}

/**
 * One component of one entity. It is immutable, and a component that did not change is the same
 * object in the next record.
 */
export interface Component {
  readonly layout: Layout;
  readonly leaves: readonly Leaf[];
}

/** An entity's id and some of its components. It is immutable. */
export interface EntityRecord {
  readonly id: number;
  readonly components: readonly Component[];
}

const maxLeaves = 4096;

export function layoutOf(entry: Entry): Layout {
  const leaves: Type[] = [];
  assemble(entry.type, (leaf) => {
    leaves.push(leaf);
    if (leaves.length > maxLeaves) malformed("a type is too large");
  });
  const zero = leaves.map(zeroLeaf);
  return { ...entry, leaves, zero, smooth: zero.some((leaf) => leaf instanceof Track) };
}

function zeroLeaf(type: Type): Leaf {
  if (type.kind === "fixed" && type.smooth) return new Track(0, 0, 0);
  const sentAsNumber = ["bool", "int", "enum", "entity", "time", "fixed"].includes(type.kind);
  return sentAsNumber ? 0 : { value: zero(type) };
}

/** Reads a record delta in the update for `tick`, and returns `old` with it applied. */
export function readRecord(
  r: Reader,
  old: EntityRecord,
  layouts: Layout[],
  tick: number,
): EntityRecord {
  const components = r.bit() ? readComponentList(r, old, layouts) : old.components;
  return {
    id: old.id,
    components: components.map((component) => readComponent(r, component, tick)),
  };
}

/** Reads a record's new list of components. Those that `old` lacks start from zero. */
function readComponentList(r: Reader, old: EntityRecord, layouts: Layout[]): Component[] {
  const components: Component[] = [];
  for (let type = 0; r.bit(); type++) {
    type += r.small(0);
    const layout = layouts[type] ?? malformed(`there is no component ${type}`);
    components.push(
      old.components.find((component) => component.layout === layout) ?? {
        layout,
        leaves: layout.zero,
      },
    );
  }
  return components;
}

function readComponent(r: Reader, old: Component, tick: number): Component {
  const { layout } = old;
  // A component with several leaves starts with a bit that says whether any of them changed.
  if (old.leaves.length > 1 && !r.bit()) return old;
  const leaves = old.leaves.map((leaf, i) =>
    r.bit() ? readLeaf(r, layout.leaves[i] as Type, leaf, tick) : leaf,
  );
  return leaves.every((leaf, i) => leaf === old.leaves[i]) ? old : { layout, leaves };
}

function readLeaf(r: Reader, type: Type, old: Leaf, tick: number): Leaf {
  if (old instanceof Track) {
    // The rate and the offset each start with a bit that chooses a coarse code or an exact one.
    const rate = r.bit()
      ? 64 * (Math.trunc(old.rate / 64) + r.signed(r.small(0)))
      : r.signed(r.small(12));
    const offset = r.bit() ? 64 * r.signed(r.small(0)) : r.signed(r.wide());
    return new Track(tick, old.at(tick) - old.rate + rate + offset, rate);
  }
  if (typeof old === "number") {
    return type.kind === "bool" ? 1 - old : old + r.signed(r.small(3));
  }
  const length = r.small(3);
  if (length > r.remaining) malformed("it ends too soon");
  const bytes = Uint8Array.from({ length }, () => r.bits(8));
  return { value: length ? decode(new Reader(bytes), type) : zero(type) };
}
