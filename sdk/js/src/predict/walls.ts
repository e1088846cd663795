import { type Bounds, boundsAround, isFiniteVec, overlap, type Vec, vec, zero } from "./vec.js";
import { type WallShape, wallShape } from "./wall-shape.js";

// These distances are in pixels.
const regionSize = 1024;
/** Prediction needs the walls within this distance of the player. */
const neededRange = 512;
/** Regions within this distance are fetched. */
const prefetchRange = 1024;
/** Regions beyond this distance are forgotten. */
const keepRange = 2048;
/** No wall is further than this from the origin. */
const maxCoordinate = 2e9;

const timeoutMs = 15_000;
const firstRetryMs = 250;
const maxRetryMs = 10_000;

/** The kind of shape that stands for the inside of a polygon. */
const interiorKind = 3;

/** A region as the server sends it. docs/reference/formats.md describes it. */
interface RegionJson {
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
  /** The region's shapes, once they have been fetched. */
  shapes?: WallShape[];
  /** When the region may next be requested. It is Infinity during a request and after a success. */
  fetchAt: number;
  failures: number;
}

/**
 * The walls of a world's map around the player, fetched region by region. It sets no timers, so it
 * needs no closing.
 */
export class Walls {
  readonly #folder: URL | undefined;
  readonly #regions = new Map<string, Region>();

  /**
   * `base` is the server's `orrery/` or an address in it, such as `orrery/connect`. `hash` names
   * the map's walls, and is undefined if the world has none.
   */
  constructor(base: URL, hash: string | undefined) {
    if (hash) this.#folder = new URL(`walls/1/${hash}/`, base.href.replace(/^ws/, "http"));
  }

  /**
   * Reports whether the walls within 512 px of a point have been fetched. Call it on each tick: it
   * also fetches regions ahead of need, retries those that failed, and forgets distant ones.
   */
  near(position: Vec): boolean {
    if (!this.#folder || !isFiniteVec(position)) return true;
    const square = (reach: number): Bounds => boundsAround(position, position, vec(reach, reach));
    for (const [name, { bounds }] of this.#regions) {
      if (!overlap(bounds, square(keepRange))) this.#regions.delete(name);
    }
    const distance = Math.max(Math.abs(position.x), Math.abs(position.y));
    if (distance > maxCoordinate + neededRange) return true;
    const ready = this.#load(square(neededRange));
    this.#load(square(prefetchRange));
    return ready;
  }

  /**
   * Returns the fetched shapes whose bounds overlap an area. One in several regions is repeated.
   */
  within(area: Bounds): WallShape[] {
    const found: WallShape[] = [];
    for (const { bounds, shapes } of this.#regions.values()) {
      if (!shapes || !overlap(bounds, area)) continue;
      for (const shape of shapes) {
        if (overlap(shape.bounds, area)) found.push(shape);
      }
    }
    return found;
  }

  /** Requests the missing regions of an area, and reports whether all of them are already here. */
  #load([min, max]: Bounds): boolean {
    let ready = true;
    for (let y = Math.floor(min.y / regionSize); y * regionSize <= max.y; y++) {
      for (let x = Math.floor(min.x / regionSize); x * regionSize <= max.x; x++) {
        const name = `${x}/${y}`;
        const region = this.#regions.get(name) ?? {
          bounds: boundsAround(
            vec(x * regionSize, y * regionSize),
            vec((x + 1) * regionSize, (y + 1) * regionSize),
            zero,
          ),
          fetchAt: 0,
          failures: 0,
        };
        this.#regions.set(name, region);
        if (region.fetchAt <= performance.now()) void this.#fetch(name, region);
        ready &&= !!region.shapes;
      }
    }
    return ready;
  }

  async #fetch(name: string, region: Region): Promise<void> {
    region.fetchAt = Infinity;
    try {
      const response = await fetch(new URL(name, this.#folder), {
        signal: AbortSignal.timeout(timeoutMs),
      });
      if (!response.ok) throw new Error(`status ${response.status}`);
      region.shapes = shapesOf(await response.json());
    } catch (error) {
      if (!region.failures) {
        console.warn(`orrery: could not fetch the walls at ${this.#folder}${name}: ${error}`);
      }
      region.fetchAt =
        performance.now() + Math.min(firstRetryMs * 2 ** region.failures, maxRetryMs);
      region.failures++;
    }
  }
}

function shapesOf(json: RegionJson): WallShape[] {
  // A ring is sent as a flat list of coordinates, with x and y alternating.
  const rings = json.rings.map((flat) =>
    flat.flatMap((x, i) => (i % 2 ? [] : vec(x, flat[i + 1] as number))),
  );
  return json.pieces.map(([id, kind, ax, ay, bx, by, hx, hy, radius, ring = -1]) =>
    wallShape(
      id,
      { a: vec(ax, ay), b: vec(bx, by), half: vec(hx, hy), radius, ring: rings[ring] },
      kind === interiorKind,
    ),
  );
}
