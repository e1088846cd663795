import { follow, type Live, make, setText } from "./dom";

/** Amounts that only grow, and how much of something else, such as ticks, they have grown over. */
export interface Growth {
  over: number;
  amounts: Record<string, number>;
}

/** How long the bars look back, in milliseconds. */
const memory = 3000;

type Bar = [name: string, rate: number];

/** Shows how fast some amounts have lately grown, the fastest first, under their sum. */
export function bars(write: (rate: number) => string, empty: string): Live<Growth> {
  const [sum, list] = [make("p", "sum", empty), make("div", "bars")];
  let top = 0;
  const show = follow<Bar>(
    list,
    ([name]) => name,
    ([name]) => {
      const [fill, figure] = [make("i"), make("span", "number")];
      const update = ([, rate]: Bar) => {
        fill.style.width = `${(100 * rate) / top}%`;
        setText(figure, write(rate));
      };
      return [
        make("div", {}, make("span", { className: "id", title: name }, name), make("b", {}, fill), figure),
        update,
      ];
    },
  );
  let past: [at: number, growth: Growth][] = [];
  const update = (now: Growth) => {
    const at = performance.now();
    past = past.filter(([then, { over }], i) => over <= now.over && (at - then < memory || i === past.length - 1));
    const before = past[0]?.[1];
    past.push([at, now]);
    if (!before || before.over === now.over) return;
    const earlier = new Map(Object.entries(before.amounts));
    const rates = Object.entries(now.amounts)
      .map(([name, amount]): Bar => [name, (amount - (earlier.get(name) ?? 0)) / (now.over - before.over)])
      .filter(([, rate]) => rate > 0)
      .sort((a, b) => b[1] - a[1]);
    top = rates[0]?.[1] ?? 0;
    show(rates);
    setText(sum, rates.length ? `${write(rates.reduce((all, [, rate]) => all + rate, 0))} in all` : empty);
  };
  return [make("div", "scroll", sum, list), update];
}
