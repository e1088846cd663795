import { malformed } from "../error.js";
import { type BytesLeaf, readBytes, zeroBytes } from "./bytes.js";
import { assemble } from "./decode.js";
import type { Reader } from "./reader.js";
import type { Entry, Type } from "./schema.js";
import { readTrack, Track, zeroTrack } from "./track.js";

export { Track };

/**
 * One field of a component, once its structs and arrays are flattened. Bools and whole numbers are
 * kept as they were sent, smooth fields are tracks, and all others are decoded on arrival.
 */
export type Leaf = number | Track | BytesLeaf;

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
/** A selection of up to this many items always has a bit for each. */
const maxAlwaysDense = 8;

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
  if (type.kind === "fixed" && type.smooth) return zeroTrack;
  const sentAsNumber = ["bool", "int", "enum", "entity", "time", "fixed"].includes(type.kind);
  return sentAsNumber ? 0 : zeroBytes(type);
}

/** Reads a record delta in the update for `tick`, and returns `old` with it applied. */
export function readRecord(
  r: Reader,
  old: EntityRecord,
  layouts: Layout[],
  tick: number,
): EntityRecord {
  const isNew = old.components.length === 0;
  const onlyFirst = !isNew && r.bit();
  const newList = isNew || (!onlyFirst && r.bit());
  const components = newList ? readComponentList(r, old, layouts) : old.components.slice();
  const change = (i: number) => {
    components[i] = readComponent(r, components[i] as Component, tick);
  };
  if (onlyFirst) change(0);
  else readSelection(r, components.length, change);
  return { id: old.id, components };
}

/** Reads which of `count` items have changed, and calls `change` to read the change to each. */
function readSelection(r: Reader, count: number, change: (index: number) => void): void {
  const sparse = count > maxAlwaysDense && r.bit();
  for (let i = 0; sparse ? r.bit() : i < count; i++) {
    if (sparse) i += r.small(0);
    if (i >= count) malformed("it changes a component or a field that an entity lacks");
    if (sparse || r.bit()) change(i);
  }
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
  const leaves = old.leaves.slice();
  const change = (i: number) => {
    leaves[i] = readLeaf(r, layout.leaves[i] as Type, leaves[i] as Leaf, tick);
  };
  if (leaves.length === 1) change(0);
  else readSelection(r, leaves.length, change);
  return { layout, leaves };
}

function readLeaf(r: Reader, type: Type, old: Leaf, tick: number): Leaf {
  if (old instanceof Track) return readTrack(r, old, tick);
  if (typeof old !== "number") return readBytes(r, type, old);
  return type.kind === "bool" ? 1 - old : old + r.signed(r.small(3));
}
