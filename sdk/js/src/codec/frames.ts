import { malformed } from "../error.js";
import { Reader } from "./reader.js";
import type { Cells, SlotDecoder } from "./slots.js";

/** The fields of a frame other than its cells. A frame is the world-state part of an update. */
export interface FrameHeader {
  tick: number;
  /** The tick of the baseline, which is the earlier frame that this one is a delta against. */
  base: number;
  /** How many inputs and commands the server has received on this connection. */
  actsReceived: number;
  /** The number of the ping that this frame echoes, or 0. */
  ping: number;
  /** How many frames the server has sent, modulo 256. Gaps in it reveal loss. */
  count?: number;
}

export interface Frame extends FrameHeader {
  cells: Cells;
}

/** The size of every piece but the last. It is fixed so that a truncated one can be detected. */
const pieceSize = 1080;
const maxPieces = 4;
/** How many frames may be waiting for missing pieces. Beyond that the oldest is dropped. */
const maxIncomplete = 4;

/** Decodes the frames of one epoch, each against its baseline. It does not change the view. */
export class FrameDecoder {
  readonly #slots: SlotDecoder;
  /** The frames that the server may still use as baselines, by tick. Tick 0 is the empty view. */
  readonly #baselines = new Map<number, Cells>([[0, new Map()]]);
  /** The pieces of frames that have not fully arrived, by tick. */
  readonly #incomplete = new Map<number, Uint8Array[]>();
  #newestTick = 0;

  constructor(slots: SlotDecoder) {
    this.#slots = slots;
  }

  /** Reads a frame with the short header, whose baseline is the previous frame on the stream. */
  readNext(r: Reader): Frame {
    return this.#read(r, {
      tick: this.#newestTick + r.uvarint(),
      base: this.#newestTick,
      actsReceived: 0,
      ping: 0,
    });
  }

  /** Reads a frame with the long header, which names its baseline. */
  readWithHeader(r: Reader, tick = r.uvarint()): Frame {
    return this.#read(r, {
      tick,
      base: tick - r.uvarint(),
      actsReceived: r.uvarint(),
      ping: r.uvarint(),
      count: r.bits(8),
    });
  }

  /**
   * Reads one datagram's piece. It returns a frame if this completes one newer than the view.
   */
  readPiece(r: Reader): Frame | undefined {
    const tick = r.uvarint();
    const position = r.bits(8);
    const last = Math.floor(position / maxPieces);
    const index = position % maxPieces;
    const stale = tick <= this.#newestTick;
    const damaged =
      last >= maxPieces || index > last || (index < last && r.remaining !== pieceSize);
    if (stale || damaged) return;

    const pieces = this.#incomplete.get(tick) ?? [];
    pieces[index] = r.bytes(r.remaining).slice();
    this.#incomplete.set(tick, pieces);
    for (const old of this.#incomplete.keys()) {
      if (this.#incomplete.size > maxIncomplete) this.#incomplete.delete(old);
    }
    const received = Object.keys(pieces).length; // The array has holes, which `length` would count.
    if (received <= last) return;

    const body = new Reader(Uint8Array.from(pieces.flatMap((piece) => [...piece])));
    const frame = this.readWithHeader(body, tick);
    return body.remaining ? undefined : frame;
  }

  /**
   * Records that a frame is now in view, and drops the baselines that the server will not use
   * again. A `reliable` frame came on the stream, so the server knows that the client has it.
   */
  keep({ tick, base, cells }: Frame, reliable: boolean): void {
    const oldestNeeded = reliable ? tick : base;
    for (const old of this.#baselines.keys()) {
      if (old < oldestNeeded) this.#baselines.delete(old);
    }
    this.#baselines.set(tick, cells);
    this.#newestTick = tick;
  }

  #read(r: Reader, header: FrameHeader): Frame {
    const baseline =
      this.#baselines.get(header.base) ??
      malformed("it is coded against a frame that the client does not have");
    return { ...header, cells: this.#slots.read(r, baseline, header.tick) };
  }
}
