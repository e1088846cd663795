import { malformed } from "./error.js";
import { Reader } from "./reader.js";
import type { Cells, Slots } from "./slots.js";

/** What a frame says beside its cells. */
export interface Head {
  tick: number;
  /** The tick of the frame that it is coded against. */
  base: number;
  /** How many of this connection's acts the server has. */
  taken: number;
  /** The probe that came last, or 0. */
  probe: number;
  /** Counts the frames sent, modulo 256. */
  count?: number;
}

export interface Frame extends Head {
  cells: Cells;
}

const pieceSize = 1080; // of every piece but the last, so that one that was cut short is known for it
const maxPieces = 4;
const maxUnfinished = 4;

/** Reads the frames of one epoch, each against its baseline. Reading changes nothing that is in view. */
export class Frames {
  readonly #slots: Slots;
  readonly #kept = new Map<number, Cells>([[0, new Map()]]); // by tick: those that the server may still code against
  readonly #unfinished = new Map<number, Uint8Array[]>();
  #tick = 0;

  constructor(slots: Slots) {
    this.#slots = slots;
  }

  /** Reads the frame that follows the last one on a stream. */
  next(r: Reader): Frame {
    return this.#read(r, { tick: this.#tick + r.uvarint(), base: this.#tick, taken: 0, probe: 0 });
  }

  /** Reads a frame that names its baseline. */
  whole(r: Reader, tick = r.uvarint()): Frame {
    return this.#read(r, { tick, base: tick - r.uvarint(), taken: r.uvarint(), probe: r.uvarint(), count: r.bits(8) });
  }

  /** Reads a datagram, and returns a frame if that completes a newer one. */
  piece(r: Reader): Frame | undefined {
    const tick = r.uvarint();
    const place = r.bits(8);
    const [last, index] = [Math.floor(place / maxPieces), place % maxPieces];
    if (tick <= this.#tick || last >= maxPieces || index > last || (index < last && r.left !== pieceSize)) return;

    const pieces = this.#unfinished.get(tick) ?? [];
    pieces[index] = r.bytes(r.left).slice();
    this.#unfinished.set(tick, pieces);
    for (const old of this.#unfinished.keys()) if (this.#unfinished.size > maxUnfinished) this.#unfinished.delete(old);
    if (Object.keys(pieces).length <= last) return;

    const body = new Reader(Uint8Array.from(pieces.flatMap((piece) => [...piece])));
    const frame = this.whole(body, tick);
    return body.left ? undefined : frame;
  }

  /** Says that a frame is now the view. One that was `sure` to come is the server's baseline from then on. */
  keep({ tick, base, cells }: Frame, sure: boolean): void {
    for (const old of this.#kept.keys()) if (old < (sure ? tick : base)) this.#kept.delete(old);
    this.#kept.set(tick, cells);
    this.#tick = tick;
  }

  #read(r: Reader, head: Head): Frame {
    const baseline =
      this.#kept.get(head.base) ?? malformed("it is coded against a frame that the client does not have");
    return { ...head, cells: this.#slots.read(r, baseline, head.tick) };
  }
}
