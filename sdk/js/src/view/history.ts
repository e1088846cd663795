import type { Component } from "../codec/record.js";
import type { Fixed } from "../codec/schema.js";
import { componentValue, smoothValueAt } from "./component.js";
import type { Moment } from "./timeline.js";

interface Sample {
  tick: number;
  component: Component;
}

const fullTurn = 2 * Math.PI;

/**
 * The recent values of one smooth component, for interpolation. Steady movement adds no samples,
 * since a track stays valid until the server replaces it.
 */
export class History {
  /** The oldest sample comes first. The list is never empty. */
  readonly #samples: Sample[];

  constructor(tick: number, component: Component) {
    this.#samples = [{ tick, component }];
  }

  /**
   * Adds the component from the update for `tick`, and drops samples that are needed only for ticks
   * before `oldest`.
   */
  add(tick: number, component: Component, oldest: number): void {
    const samples = this.#samples;
    if (samples.at(-1)?.component === component) return;
    if (samples.at(-1)?.tick === tick) samples.pop();
    samples.push({ tick, component });
    while (samples[1] && samples[1].tick <= oldest) samples.shift();
  }

  /** Returns the component with its smooth fields interpolated, and its others at their newest. */
  valueAt({ from, to, fraction }: Moment): unknown {
    return componentValue((this.#samples.at(-1) as Sample).component, (type, index) => {
      const start = this.#leafAt(from, type, index);
      let difference = this.#leafAt(to, type, index) - start;
      // An angle turns the short way round.
      if (type.angle) difference -= fullTurn * Math.round(difference / fullTurn);
      return start + difference * fraction;
    });
  }

  /**
   * Before its first sample, a leaf has that sample's value, so a new entity waits where it
   * appeared.
   */
  #leafAt(tick: number, type: Fixed, index: number): number {
    const sample =
      this.#samples.findLast((sample) => sample.tick <= tick) ?? (this.#samples[0] as Sample);
    return smoothValueAt(sample.component, type, index, Math.max(tick, sample.tick));
  }
}
