import type { Component, EntityRecord } from "../codec/record.js";
import type { Cell, Cells } from "../codec/slots.js";
import { equal } from "../equal.js";
import { componentValueAt, isMoving } from "./component.js";
import { Components } from "./components.js";
import { History } from "./history.js";
import { copyResting, type Resting, restingOf } from "./resting.js";
import { type Moment, Timeline } from "./timeline.js";

/** An entity as of one update. It is immutable. */
export interface EntitySnapshot {
  readonly id: number;
  readonly tick: number;
  readonly components: Components;
}

/**
 * An entity that an update may have changed. `before` is missing if it has just come into view, and
 * `after` if it has left.
 */
export interface Change {
  before?: EntitySnapshot | undefined;
  after?: EntitySnapshot | undefined;
}

/** An entity as the game gets it: its id, and each component under its name. */
export type GameEntity = Record<string, unknown>;

interface StoredEntity {
  readonly id: number;
  /** The entity's record in each slot that has one. */
  readonly records: Map<number, EntityRecord>;
  /** The history of each smooth component, by name. */
  readonly histories: Map<string, History>;
  /** The components of all its records. */
  components: Components;
  /** The tick from which all its values have been the same. It is infinite while one is moving. */
  restingSince: number;
  /** Its values at rest, once the game has asked for them. Copying is faster than building them. */
  resting: Resting | undefined;
}

/** The id of the entity that holds the world's resources. The game never sees it as an entity. */
export const resourceHolder = 1;

/** The entities that the client sees in one world, merged from the records in the frames' slots. */
export class View {
  readonly timeline: Timeline;
  /** The tick of the newest update. */
  tick = 0;
  /** The highest id that has been in view. */
  highestId = 0;

  readonly #entities = new Map<number, StoredEntity>();
  /** The entities with a moving track. They change with every update, even one that omits them. */
  readonly #moving = new Set<StoredEntity>();
  /** The children of each entity, by the parent's id. */
  readonly #children = new Map<number, Set<StoredEntity>>();
  /** The results of #having, which are kept up to date. The key is made from the names. */
  readonly #queries = new Map<string, { names: readonly string[]; found: Set<StoredEntity> }>();
  #cells: Cells = new Map();

  constructor(tickRate: number) {
    this.timeline = new Timeline(tickRate);
  }

  /** Replaces the view with a frame's cells, and returns the entities that may have changed. */
  apply(cells: Cells, tick: number, now: number): Change[] {
    const previous = this.tick;
    this.tick = tick;
    this.timeline.onFrame(tick, now);

    const touched = new Set<StoredEntity>();
    for (const slot of new Set([...this.#cells.keys(), ...cells.keys()])) {
      if (cells.get(slot) !== this.#cells.get(slot)) {
        this.#replaceCell(slot, cells.get(slot) ?? [], touched);
      }
    }
    this.#cells = cells;

    const changes: Change[] = [];
    for (const entity of new Set([...this.#moving, ...touched])) {
      const { id, components } = entity;
      const before = components === notYetSeen ? undefined : { id, tick: previous, components };
      if (touched.has(entity)) this.#merge(entity);
      const after = entity.records.size ? { id, tick, components: entity.components } : undefined;
      if (id !== resourceHolder) changes.push({ before, after });
    }
    return changes;
  }

  /**
   * Returns the game's entities that have all of these components, as of the newest update. They
   * are in the order that they came into view.
   */
  snapshots(...names: string[]): EntitySnapshot[] {
    return this.#having(names).map(({ id, components }) => ({ id, tick: this.tick, components }));
  }

  /** Returns one entity as of the newest update. */
  snapshot(id: number): EntitySnapshot | undefined {
    const components = this.#entities.get(id)?.components;
    return components && { id, tick: this.tick, components };
  }

  /** Returns the entities that have all of these components, interpolated to a moment. */
  select(names: readonly string[], moment: Moment): GameEntity[] {
    return this.#having(names).map((entity) => this.#interpolate(entity, moment));
  }

  entity(id: number, moment: Moment): GameEntity | undefined {
    const entity = id === resourceHolder ? undefined : this.#entities.get(id);
    return entity && this.#interpolate(entity, moment);
  }

  children(parent: number, names: readonly string[], moment: Moment): GameEntity[] {
    return [...(this.#children.get(parent) ?? [])]
      .filter((entity) => has(entity, names))
      .sort((a, b) => a.id - b.id)
      .map((entity) => this.#interpolate(entity, moment));
  }

  resource(name: string, moment: Moment): unknown {
    const holder = this.#entities.get(resourceHolder);
    const component = holder?.components.get(name);
    return holder && component && this.#interpolateComponent(holder, component, moment);
  }

  /** Returns the game's entities that have all of these components. */
  #having(names: readonly string[]): StoredEntity[] {
    const key = JSON.stringify(names);
    let found = this.#queries.get(key)?.found;
    if (!found) {
      const all = [...this.#entities.values()];
      found = new Set(all.filter((entity) => entity.id !== resourceHolder && has(entity, names)));
      this.#queries.set(key, { names, found });
    }
    return [...found];
  }

  /** Puts a new cell in a slot, and adds the entities whose records changed to `touched`. */
  #replaceCell(slot: number, cell: Cell, touched: Set<StoredEntity>): void {
    const { removed, added } = difference(this.#cells.get(slot) ?? [], cell);
    for (const { id } of removed) {
      const entity = this.#entities.get(id) as StoredEntity;
      entity.records.delete(slot);
      touched.add(entity);
    }
    for (const record of added) {
      const { id } = record;
      this.highestId = Math.max(this.highestId, id);
      const entity = this.#entities.get(id) ?? {
        id,
        records: new Map(),
        histories: new Map(),
        components: notYetSeen,
        restingSince: 0,
        resting: undefined,
      };
      entity.records.set(slot, record);
      this.#entities.set(id, entity);
      touched.add(entity);
    }
  }

  /**
   * Rebuilds an entity from its records. It runs after all cells have been replaced, so that an
   * entity that moves between slots neither leaves the view nor enters it.
   */
  #merge(entity: StoredEntity): void {
    const components = new Components(componentsOf(entity.records), entity.components);
    this.#updateHistories(entity, components);
    this.#reparent(entity, parentOf(entity.components), parentOf(components));
    const isNew = entity.components === notYetSeen;
    entity.components = components;
    if (entity.id !== resourceHolder) this.#updateQueries(entity, isNew);
    const moving = components.smooth.some((name) => isMoving(components.get(name) as Component));
    if (moving) this.#moving.add(entity);
    else this.#moving.delete(entity);
    entity.restingSince = moving ? Infinity : this.tick;
    entity.resting = undefined;
    if (!entity.records.size) this.#entities.delete(entity.id);
  }

  #updateQueries(entity: StoredEntity, isNew: boolean): void {
    for (const [key, { names, found }] of this.#queries) {
      if (!entity.records.size || !has(entity, names)) found.delete(entity);
      else if (isNew) found.add(entity);
      // An older entity does not belong at the end, so the query must be run again.
      else if (!found.has(entity)) this.#queries.delete(key);
    }
  }

  #reparent(entity: StoredEntity, from: number, to: number): void {
    if (from === to) return;
    const siblings = this.#children.get(from);
    siblings?.delete(entity);
    if (siblings?.size === 0) this.#children.delete(from);
    if (to) this.#children.set(to, (this.#children.get(to) ?? new Set()).add(entity));
  }

  #updateHistories({ histories, components: old }: StoredEntity, components: Components): void {
    // An entity is not interpolated across a teleport.
    const teleports = components.get("teleports");
    if (teleports && !equal(teleports.leaves, old.get("teleports")?.leaves)) histories.clear();
    for (const name of histories.keys()) {
      if (!components.has(name)) histories.delete(name);
    }
    for (const name of components.smooth) {
      const component = components.get(name) as Component;
      const history = histories.get(name);
      if (history) history.add(this.tick, component, this.timeline.oldest);
      else histories.set(name, new History(this.tick, component));
    }
  }

  #interpolate(entity: StoredEntity, moment: Moment): GameEntity {
    if (moment.from < entity.restingSince) return this.#build(entity, moment);
    entity.resting ??= restingOf(this.#build(entity, moment));
    return copyResting(entity.id, entity.resting);
  }

  #build(entity: StoredEntity, moment: Moment): GameEntity {
    const result: GameEntity = { id: entity.id };
    for (const component of entity.components.all) {
      result[component.layout.name] = this.#interpolateComponent(entity, component, moment);
    }
    return result;
  }

  #interpolateComponent(entity: StoredEntity, component: Component, moment: Moment): unknown {
    return (
      entity.histories.get(component.layout.name)?.valueAt(moment) ??
      componentValueAt(component, this.tick)
    );
  }
}

/** Returns the records that only one of two cells has. An unchanged one is the same object in both. */
function difference(old: Cell, cell: Cell): { removed: EntityRecord[]; added: EntityRecord[] } {
  const removed: EntityRecord[] = [];
  const added: EntityRecord[] = [];
  let i = 0;
  for (const record of cell) {
    while (i < old.length && old[i] !== record && (old[i] as EntityRecord).id <= record.id) {
      removed.push(old[i++] as EntityRecord);
    }
    if (old[i] === record) i++;
    else added.push(record);
  }
  return { removed: removed.concat(old.slice(i)), added };
}

/** Returns the components of an entity's records, which are given by slot. */
function componentsOf(records: Map<number, EntityRecord>): readonly Component[] {
  const [first] = records.values();
  if (first && records.size === 1) return first.components;
  // If two records hold the same component, the lower slot wins, so it comes last.
  const highestSlotFirst = [...records].sort(([a], [b]) => b - a);
  const all = highestSlotFirst.flatMap(([, record]) => record.components);
  return [...new Map(all.map((component) => [component.layout, component])).values()];
}

/** Marks an entity that the frame being applied has only just brought into view. */
const notYetSeen = new Components([]);

const parentOf = (components: Components) => Number(components.get("parent")?.leaves[0] ?? 0);

/** Reports whether an entity has all of these components. */
export function has(entity: { components: Components }, names: readonly string[]): boolean {
  return names.every((name) => entity.components.has(name));
}

/**
 * Returns an entity exactly as its update had it, with nothing interpolated. A caller that never
 * changes the values may give a cache for those that do not depend on the tick.
 */
export function toGameEntity(
  { id, tick, components }: EntitySnapshot,
  cache?: WeakMap<Component, unknown>,
): GameEntity {
  const result: GameEntity = { id };
  for (const component of components.all) {
    const { name, smooth } = component.layout;
    const cached = cache?.get(component);
    result[name] = cached ?? componentValueAt(component, tick);
    if (!cached && !smooth) cache?.set(component, result[name]);
  }
  return result;
}

/** Reports whether a component differs between two snapshots, which must both have it. */
export function componentChanged(
  before: EntitySnapshot,
  after: EntitySnapshot,
  name: string,
): boolean {
  const old = before.components.get(name) as Component;
  const component = after.components.get(name) as Component;
  return (
    (old !== component || isMoving(component)) &&
    !equal(componentValueAt(old, before.tick), componentValueAt(component, after.tick))
  );
}
