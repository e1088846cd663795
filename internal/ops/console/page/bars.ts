import { keyedList, type Live, make, setText } from "./dom";

/** A reading of counters that only grow. `over` is what rates are divided by, such as ticks. */
export interface Counters {
  over: number;
  amounts: Record<string, number>;
}

/** The time over which rates are measured. */
const windowMs = 3000;

type Bar = [name: string, rate: number];

/** Shows the recent rate of each counter as a bar, the highest first, with their sum above. */
export function bars(format: (rate: number) => string, emptyText: string): Live<Counters> {
  const sum = make("p", "sum", emptyText);
  const list = make("div", "bars");
  let maxRate = 0;
  const show = keyedList<Bar>(
    list,
    ([name]) => name,
    ([name]) => {
      const fill = make("i");
      const figure = make("span", "number");
      const update = ([, rate]: Bar) => {
        fill.style.width = `${(100 * rate) / maxRate}%`;
        setText(figure, format(rate));
      };
      return [
        make(
          "div",
          {},
          make("span", { className: "id", title: name }, name),
          make("b", {}, fill),
          figure,
        ),
        update,
      ];
    },
  );
  let samples: [at: number, counters: Counters][] = [];
  const update = (now: Counters) => {
    const at = performance.now();
    // Drop samples from before the counters were reset, and old ones other than the newest.
    samples = samples.filter(
      ([then, { over }], i) =>
        over <= now.over && (at - then < windowMs || i === samples.length - 1),
    );
    const before = samples[0]?.[1];
    samples.push([at, now]);
    if (!before || before.over === now.over) return;
    const earlier = new Map(Object.entries(before.amounts));
    const rates = Object.entries(now.amounts)
      .map(
        ([name, amount]): Bar => [
          name,
          (amount - (earlier.get(name) ?? 0)) / (now.over - before.over),
        ],
      )
      .filter(([, rate]) => rate > 0)
      .sort((a, b) => b[1] - a[1]);
    maxRate = rates[0]?.[1] ?? 0;
    show(rates);
    const total = rates.reduce((all, [, rate]) => all + rate, 0);
    setText(sum, rates.length ? `${format(total)} in all` : emptyText);
  };
  return [make("div", "scroll", sum, list), update];
}
