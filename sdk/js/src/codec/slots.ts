import { malformed } from "../error.js";
import type { Reader } from "./reader.js";
import { type EntityRecord, type Layout, readRecord } from "./record.js";

/** The contents of one slot of the view: records in order of id. It is immutable. */
export type Cell = readonly EntityRecord[];

/** The cells of a whole view, by slot. It is immutable. */
export type Cells = ReadonlyMap<number, Cell>;

const maxSlots = 16384;

// These are the operations of a chunk. The remaining one, 2, removes a record.
const opEnd = 0;
const opChange = 1;
const opAdd = 3;

/** Decodes the chunks of a frame. A chunk is the delta of one slot's cell. */
export class SlotDecoder {
  readonly #layouts: Layout[];
  /** The width of the view in sectors. */
  readonly #side: number;

  constructor(layouts: Layout[], side: number) {
    this.#layouts = layouts;
    this.#side = side;
  }

  /** Reads a frame's chunks, and returns the baseline `cells` with them applied. */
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
    // The code for skipped records adapts to the skips that it has seen.
    const mostSkip = baseline.length >> 3;
    let usualSkip = mostSkip;
    const records: (EntityRecord | undefined)[] = baseline.slice();
    const added: EntityRecord[] = [];
    let lastAdded = -1;
    let next = 0;
    for (let op = r.bits(2); op !== opEnd; op = r.bits(2)) {
      if (op === opAdd) {
        const record = this.#readAdded(r, cells, slot, tick);
        // Without this check, a few bits could have one large record copied again and again.
        if (record.id <= lastAdded) malformed(`slot ${slot} adds entities out of order`);
        lastAdded = record.id;
        added.push(record);
      } else {
        const skipped = r.small(32 - Math.clz32(usualSkip));
        usualSkip = Math.min((3 * usualSkip + skipped) >> 2, mostSkip);
        next += skipped;
        const old = baseline[next] ?? malformed(`slot ${slot} has no record ${next}`);
        records[next] = op === opChange ? readRecord(r, old, this.#layouts, tick) : undefined;
        next++;
      }
    }
    return mergeAdded(records, added) ?? malformed(`slot ${slot} has an entity twice`);
  }

  /**
   * Reads an added record, which is either new or handed over from a neighbouring sector's slot.
   */
  #readAdded(r: Reader, cells: Cells, slot: number, tick: number): EntityRecord {
    if (!r.bit()) return readRecord(r, { id: r.wide(), components: [] }, this.#layouts, tick);
    const from = this.#neighbour(slot, r.bits(3));
    const index = r.small(1);
    const record =
      cells.get(from)?.[index] ?? malformed(`slot ${from} has no record ${index} to hand over`);
    return r.bit() ? readRecord(r, record, this.#layouts, tick) : record;
  }

  /** Returns the slot of the adjacent sector in the same layer. The layer wraps at its edges. */
  #neighbour(slot: number, direction: number): number {
    const side = this.#side;
    const sector = ((slot - 1) % (1 + side * side)) - 1;
    if (sector < 0) malformed(`slot ${slot} has no neighbours`);
    // The directions 0 to 7 number the squares of a 3 by 3 grid, row by row, without its middle.
    const square = direction < 4 ? direction : direction + 1;
    const x = (sector + (square % 3) - 1 + side) % side;
    const y = (Math.floor(sector / side) + Math.floor(square / 3) - 1 + side) % side;
    return slot - sector + y * side + x;
  }
}

/**
 * Merges the records that remain with the added ones. Both are in order of id, and so is the
 * result. It returns undefined if an id appears twice.
 */
function mergeAdded(
  records: (EntityRecord | undefined)[],
  added: EntityRecord[],
): Cell | undefined {
  const cell = records.filter((record) => record !== undefined);
  const lowest = added[0]?.id;
  if (lowest === undefined) return cell;
  // New entities mostly have the highest ids, so only the end of the cell needs sorting.
  const end = cell.splice(cell.findLastIndex(({ id }) => id < lowest) + 1).concat(added);
  end.sort((a, b) => a.id - b.id);
  return end.some(({ id }, i) => id === end[i + 1]?.id) ? undefined : cell.concat(end);
}
