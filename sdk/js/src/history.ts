import { show, trackAt } from "./part.js";
import type { Part } from "./record.js";
import type { Fixed } from "./schema.js";
import type { Moment } from "./timeline.js";

interface Sample {
  tick: number;
  part: Part;
}

const turn = 2 * Math.PI;

/** What one smooth component has been lately. Steady movement adds nothing, since a track holds until replaced. */
export class History {
  readonly #samples: Sample[]; // oldest first, never empty

  constructor(tick: number, part: Part) {
    this.#samples = [{ tick, part }];
  }

  /** Adds the part from the update for `tick`, and forgets what only ticks before `oldest` would need. */
  add(tick: number, part: Part, oldest: number): void {
    const samples = this.#samples;
    if (samples.at(-1)?.part === part) return;
    if (samples.at(-1)?.tick === tick) samples.pop();
    samples.push({ tick, part });
    while (samples[1] && samples[1].tick <= oldest) samples.shift();
  }

  /** The component with its smooth fields as they were at a moment, and its other fields as they are now. */
  show({ from, to, fraction }: Moment): unknown {
    return show((this.#samples.at(-1) as Sample).part, (type, index) => {
      const start = this.#leafAt(from, type, index);
      let way = this.#leafAt(to, type, index) - start;
      if (type.angle) way -= turn * Math.round(way / turn);
      return start + way * fraction;
    });
  }

  // A newcomer waits where it appeared until the screen's time reaches it.
  #leafAt(tick: number, type: Fixed, index: number): number {
    const sample = this.#samples.findLast((sample) => sample.tick <= tick) ?? (this.#samples[0] as Sample);
    return trackAt(sample.part, type, index, Math.max(tick, sample.tick));
  }
}
