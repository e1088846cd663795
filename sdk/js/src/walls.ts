import { type Piece, piece } from "./piece.js";
import { around, type Bounds, finite, overlap, type Vec, vec, zero } from "./vec.js";

const side = 1024; // of a region
const needed = 512; // how far around a point the walls must be known
const ahead = 1024; // how far they are fetched
const kept = 2048; // how far they are remembered
const farthest = 2e9; // no wall reaches further from the origin

const timeoutMs = 15_000;
const firstWaitMs = 250;
const longestWaitMs = 10_000;

const interior = 3; // among the kinds of piece

/** A region as the server sends it. */
interface Sent {
  pieces: [
    id: number,
    kind: number,
    ax: number,
    ay: number,
    bx: number,
    by: number,
    hx: number,
    hy: number,
    radius: number,
    ring?: number,
  ][];
  rings: number[][];
}

interface Region {
  bounds: Bounds;
  pieces?: Piece[];
  /** When it may be asked for next: never, while a request is under way and once it has come. */
  due: number;
  failures: number;
}

/** The walls of a world's map around a player, fetched region by region. It sets no timer, and needs no closing. */
export class Walls {
  readonly #folder: URL | undefined;
  readonly #regions = new Map<string, Region>();

  /** `base` is the server's `orrery/` or an address in it, such as `orrery/connect`. With no hash there are no walls. */
  constructor(base: URL, hash: string | undefined) {
    if (hash) this.#folder = new URL(`walls/1/${hash}/`, base.href.replace(/^ws/, "http"));
  }

  /**
   * Reports whether the walls within 512 px of a point have come. Call it in each tick: it fetches regions ahead of
   * need, asks again for those that failed, and forgets far ones.
   */
  near(position: Vec): boolean {
    if (!this.#folder || !finite(position)) return true;
    const square = (reach: number): Bounds => around(position, position, vec(reach, reach));
    for (const [name, { bounds }] of this.#regions) if (!overlap(bounds, square(kept))) this.#regions.delete(name);
    if (Math.max(Math.abs(position.x), Math.abs(position.y)) > farthest + needed) return true;
    const ready = this.#ask(square(needed));
    this.#ask(square(ahead));
    return ready;
  }

  /** The pieces that have come and whose bounds overlap an area, some of them more than once. */
  within(area: Bounds): Piece[] {
    const found: Piece[] = [];
    for (const { bounds, pieces } of this.#regions.values()) {
      if (pieces && overlap(bounds, area))
        for (const piece of pieces) if (overlap(piece.bounds, area)) found.push(piece);
    }
    return found;
  }

  #ask([least, greatest]: Bounds): boolean {
    let ready = true;
    for (let y = Math.floor(least.y / side); y * side <= greatest.y; y++) {
      for (let x = Math.floor(least.x / side); x * side <= greatest.x; x++) {
        const name = `${x}/${y}`;
        const region = this.#regions.get(name) ?? {
          bounds: around(vec(x * side, y * side), vec((x + 1) * side, (y + 1) * side), zero),
          due: 0,
          failures: 0,
        };
        this.#regions.set(name, region);
        if (region.due <= performance.now()) void this.#fetch(name, region);
        ready &&= !!region.pieces;
      }
    }
    return ready;
  }

  async #fetch(name: string, region: Region): Promise<void> {
    region.due = Infinity;
    try {
      const response = await fetch(new URL(name, this.#folder), { signal: AbortSignal.timeout(timeoutMs) });
      if (!response.ok) throw new Error(`status ${response.status}`);
      region.pieces = piecesOf(await response.json());
    } catch (error) {
      if (!region.failures) console.warn(`orrery: could not fetch the walls at ${this.#folder}${name}: ${error}`);
      region.due = performance.now() + Math.min(firstWaitMs * 2 ** region.failures++, longestWaitMs);
    }
  }
}

function piecesOf(sent: Sent): Piece[] {
  const rings = sent.rings.map((flat) => flat.flatMap((x, i) => (i % 2 ? [] : vec(x, flat[i + 1] as number))));
  return sent.pieces.map(([id, kind, ax, ay, bx, by, hx, hy, radius, ring = -1]) =>
    piece(id, { a: vec(ax, ay), b: vec(bx, by), half: vec(hx, hy), radius, ring: rings[ring] }, kind === interior),
  );
}
