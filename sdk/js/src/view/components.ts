import type { Component } from "../codec/record.js";

/** An entity's components. It is immutable. */
export class Components {
  readonly all: readonly Component[];
  /** The names of the components that have a smooth field. */
  readonly smooth: readonly string[];
  readonly #indexes: ReadonlyMap<string, number>;

  /**
   * `earlier` is what the entity had before. Usually only the values have changed since, and then
   * nothing needs to be worked out again.
   */
  constructor(all: readonly Component[], earlier?: Components) {
    this.all = all;
    if (
      earlier?.all.length === all.length &&
      all.every(
        (component, i) =>
          component === earlier.all[i] || component.layout === earlier.all[i]?.layout,
      )
    ) {
      this.smooth = earlier.smooth;
      this.#indexes = earlier.#indexes;
    } else {
      this.smooth = all.filter(({ layout }) => layout.smooth).map(({ layout }) => layout.name);
      this.#indexes = new Map(all.map(({ layout }, i) => [layout.name, i]));
    }
  }

  has(name: string): boolean {
    return this.#indexes.has(name);
  }

  get(name: string): Component | undefined {
    const index = this.#indexes.get(name);
    return index === undefined ? index : this.all[index];
  }
}
