export const count = (n: number) => Math.round(n).toLocaleString("en");

const threeDigits = (n: number) =>
  n >= 100 ? n.toFixed(0) : n >= 10 ? n.toFixed(1) : n.toFixed(2);

export function duration(ms: number): string {
  if (ms < 0.01) return `${(ms * 1000).toFixed(1)} µs`;
  if (ms < 1) return `${(ms * 1000).toFixed(0)} µs`;
  return ms < 1000 ? `${threeDigits(ms)} ms` : `${threeDigits(ms / 1000)} s`;
}

export function byteRate(perSecond: number): string {
  if (perSecond < 1000) return `${perSecond.toFixed(0)} B/s`;
  return perSecond < 1e6
    ? `${threeDigits(perSecond / 1e3)} kB/s`
    : `${threeDigits(perSecond / 1e6)} MB/s`;
}

export const date = (ms: number, timeStyle: "short" | "medium" = "short") =>
  new Date(ms).toLocaleString(undefined, { dateStyle: "medium", timeStyle });

export const worldLink = (name: string, entity = 0) =>
  `#/world/${encodeURIComponent(name)}${entity ? `/${entity}` : ""}`;

export const kindOf = (world: string) => world.split("/", 1)[0] as string;

const hues = [85, 250, 150, 20, 305, 195, 55, 345, 120, 275];
const colours = new Map([[-1, "#8391a7"]]);

/**
 * Returns the colour for a `sort`, which is a column's index or -1. Colours are handed out in the
 * order that sorts are first seen.
 */
export function colourOf(sort: number): string {
  const index = colours.size - 1;
  const lightness = index % 20 < 10 ? 0.78 : 0.6;
  const colour = colours.get(sort) ?? `oklch(${lightness} 0.15 ${hues[index % hues.length]})`;
  colours.set(sort, colour);
  return colour;
}
