import { malformed } from "./error.js";
import type { Reader } from "./reader.js";
import { type EntityRecord, type Layout, readRecord } from "./record.js";

/** Records in order of id. Immutable. */
export type Cell = readonly EntityRecord[];

/** A whole view, by slot. Immutable. */
export type Cells = ReadonlyMap<number, Cell>;

const maxSlots = 16384;
const end = 0;
const change = 1;
const add = 3;

/** Reads the chunks of a world's frames. */
export class Slots {
  readonly #layouts: Layout[];
  readonly #side: number;

  constructor(layouts: Layout[], side: number) {
    this.#layouts = layouts;
    this.#side = side;
  }

  /** Returns what a frame's chunks make of its baseline. */
  read(r: Reader, cells: Cells, tick: number): Cells {
    const changed = new Map(cells);
    for (let slot = 0; r.bit(); slot++) {
      slot += r.small(1);
      if (slot >= maxSlots) malformed(`there is no slot ${slot}`);
      changed.set(slot, this.#readChunk(r, cells, slot, tick));
    }
    r.align();
    return changed;
  }

  #readChunk(r: Reader, cells: Cells, slot: number, tick: number): Cell {
    const baseline = r.bit() ? [] : (cells.get(slot) ?? []);
    const k = Math.max(32 - Math.clz32(baseline.length) - 3, 0);
    const records: (EntityRecord | undefined)[] = [...baseline];
    let next = 0;
    for (let op = r.bits(2); op !== end; op = r.bits(2)) {
      if (op === add) {
        records.push(this.#readNewcomer(r, cells, slot, tick));
      } else {
        next += r.small(k);
        const old = baseline[next] ?? malformed(`slot ${slot} has no record ${next}`);
        records[next++] = op === change ? readRecord(r, old, this.#layouts, tick) : undefined;
      }
    }
    const cell = records.filter((record) => record !== undefined).sort((a, b) => a.id - b.id);
    if (cell.some((record, i) => record.id === cell[i + 1]?.id)) malformed(`slot ${slot} has an entity twice`);
    return cell;
  }

  #readNewcomer(r: Reader, cells: Cells, slot: number, tick: number): EntityRecord {
    if (!r.bit()) return readRecord(r, { id: r.wide(), parts: [] }, this.#layouts, tick);
    const from = this.#neighbour(slot, r.bits(3));
    const index = r.small(1);
    const record = cells.get(from)?.[index] ?? malformed(`slot ${from} has no record ${index} to hand over`);
    return r.bit() ? readRecord(r, record, this.#layouts, tick) : record;
  }

  #neighbour(slot: number, direction: number): number {
    const side = this.#side;
    const sector = ((slot - 1) % (1 + side * side)) - 1;
    if (sector < 0) malformed(`slot ${slot} has no neighbours`);
    // Directions run through a square of 3 by 3, leaving out its middle.
    const square = direction < 4 ? direction : direction + 1;
    const x = (sector + (square % 3) - 1 + side) % side;
    const y = (Math.floor(sector / side) + Math.floor(square / 3) - 1 + side) % side;
    return slot - sector + y * side + x;
  }
}
