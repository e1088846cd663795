import { History } from "./history.js";
import { equal, moves, showAt } from "./part.js";
import type { EntityRecord, Part } from "./record.js";
import type { Cell, Cells } from "./slots.js";
import { type Moment, Timeline } from "./timeline.js";

/** An entity's components by name. */
export type Parts = ReadonlyMap<string, Part>;

/** An entity as of one update. Immutable. */
export interface State {
  readonly id: number;
  readonly tick: number;
  readonly parts: Parts;
}

/** What an update may have done to an entity. A side is missing where it was not in view. */
export interface Change {
  before?: State | undefined;
  after?: State | undefined;
}

/** An entity as the game gets it: its id, and each component under its name. */
export type Shown = Record<string, unknown>;

interface Entity {
  readonly id: number;
  readonly records: Map<number, EntityRecord>; // by slot
  readonly histories: Map<string, History>; // one for each smooth part
  parts: Parts; // of all the records; replaced, never changed
}

/** The entity that holds the resources. It is not one of the game's. */
export const resourceHolder = 1;

/** The entities that the client sees in one world, put together from the records in its slots. */
export class View {
  readonly timeline: Timeline;
  /** The tick of the newest update. */
  tick = 0;

  readonly #entities = new Map<number, Entity>();
  readonly #moving = new Set<Entity>(); // these change with every update, though it does not name them
  readonly #children = new Map<number, Set<Entity>>(); // by parent
  #cells: Cells = new Map();

  constructor(tickRate: number) {
    this.timeline = new Timeline(tickRate);
  }

  /** Takes an update's cells, and returns what may have changed among the game's entities. */
  apply(cells: Cells, tick: number, now: number): Change[] {
    const previous = this.tick;
    this.tick = tick;
    this.timeline.arrive(tick, now);

    const touched = new Set<Entity>();
    for (const slot of new Set([...this.#cells.keys(), ...cells.keys()])) {
      if (cells.get(slot) !== this.#cells.get(slot)) this.#fill(slot, cells.get(slot) ?? [], touched);
    }
    this.#cells = cells;

    const changes: Change[] = [];
    for (const entity of new Set([...this.#moving, ...touched])) {
      const { id, parts } = entity;
      const before = parts === unseen ? undefined : { id, tick: previous, parts };
      if (touched.has(entity)) this.#merge(entity);
      const after = entity.records.size ? { id, tick, parts: entity.parts } : undefined;
      if (id !== resourceHolder) changes.push({ before, after });
    }
    return changes;
  }

  /** The game's entities as of the newest update, in the order that they came into view. */
  states(): State[] {
    return [...this.#entities.values()]
      .filter(({ id }) => id !== resourceHolder)
      .map(({ id, parts }) => ({ id, tick: this.tick, parts }));
  }

  /** One entity as of the newest update. */
  state(id: number): State | undefined {
    const parts = this.#entities.get(id)?.parts;
    return parts && { id, tick: this.tick, parts };
  }

  select(names: readonly string[], moment: Moment): Shown[] {
    const found: Shown[] = [];
    for (const entity of this.#entities.values()) {
      if (entity.id !== resourceHolder && has(entity, names)) found.push(this.#show(entity, moment));
    }
    return found;
  }

  entity(id: number, moment: Moment): Shown | undefined {
    const entity = id === resourceHolder ? undefined : this.#entities.get(id);
    return entity && this.#show(entity, moment);
  }

  children(parent: number, names: readonly string[], moment: Moment): Shown[] {
    return [...(this.#children.get(parent) ?? [])]
      .filter((entity) => has(entity, names))
      .sort((a, b) => a.id - b.id)
      .map((entity) => this.#show(entity, moment));
  }

  resource(name: string, moment: Moment): unknown {
    const holder = this.#entities.get(resourceHolder);
    const part = holder?.parts.get(name);
    return holder && part && this.#showPart(holder, part, moment);
  }

  #fill(slot: number, cell: Cell, touched: Set<Entity>): void {
    const gone = new Set(this.#cells.get(slot));
    const fresh = cell.filter((record) => !gone.delete(record));
    for (const { id } of gone) {
      const entity = this.#entities.get(id) as Entity;
      entity.records.delete(slot);
      touched.add(entity);
    }
    for (const record of fresh) {
      const { id } = record;
      const entity = this.#entities.get(id) ?? { id, records: new Map(), histories: new Map(), parts: unseen };
      entity.records.set(slot, record);
      this.#entities.set(id, entity);
      touched.add(entity);
    }
  }

  // Runs once all slots are filled, so that moving from one to another is neither leaving nor arriving.
  #merge(entity: Entity): void {
    const parts = new Map<string, Part>();
    // Where two records hold the same component, the lower slot wins.
    for (const [, record] of [...entity.records].sort(([a], [b]) => b - a)) {
      for (const part of record.parts) parts.set(part.layout.name, part);
    }
    this.#record(entity, parts);
    this.#rehouse(entity, parentIn(entity.parts), parentIn(parts));
    entity.parts = parts;
    if ([...parts.values()].some(moves)) this.#moving.add(entity);
    else this.#moving.delete(entity);
    if (!entity.records.size) this.#entities.delete(entity.id);
  }

  #rehouse(entity: Entity, from: number, to: number): void {
    if (from === to) return;
    const siblings = this.#children.get(from);
    if (siblings?.delete(entity) && !siblings.size) this.#children.delete(from);
    if (to) this.#children.set(to, (this.#children.get(to) ?? new Set()).add(entity));
  }

  #record({ histories, parts: old }: Entity, parts: Parts): void {
    const jumps = parts.get("teleports");
    if (jumps && !equal(jumps.leaves, old.get("teleports")?.leaves)) histories.clear();
    for (const name of histories.keys()) if (!parts.has(name)) histories.delete(name);
    for (const [name, part] of parts) {
      const history = histories.get(name);
      if (history) history.add(this.tick, part, this.timeline.oldest);
      else if (part.layout.smooth) histories.set(name, new History(this.tick, part));
    }
  }

  #show(entity: Entity, moment: Moment): Shown {
    const shown: Shown = { id: entity.id };
    for (const [name, part] of entity.parts) shown[name] = this.#showPart(entity, part, moment);
    return shown;
  }

  #showPart(entity: Entity, part: Part, moment: Moment): unknown {
    return entity.histories.get(part.layout.name)?.show(moment) ?? showAt(part, this.tick);
  }
}

/** The parts of an entity that the update being applied has only just brought into view. */
const unseen: Parts = new Map();

const parentIn = (parts: Parts) => Number(parts.get("parent")?.leaves[0] ?? 0);

export function has(entity: { parts: Parts }, names: readonly string[]): boolean {
  return names.every((name) => entity.parts.has(name));
}

/** Returns an entity exactly as its update had it, with nothing interpolated. */
export function showState({ id, tick, parts }: State): Shown {
  const shown: Shown = { id };
  for (const [name, part] of parts) shown[name] = showAt(part, tick);
  return shown;
}

/** Whether a component that both states have has another value in the second. */
export function differs(before: State, after: State, name: string): boolean {
  const old = before.parts.get(name) as Part;
  const part = after.parts.get(name) as Part;
  return (old !== part || moves(part)) && !equal(showAt(old, before.tick), showAt(part, after.tick));
}
