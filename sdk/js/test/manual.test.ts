import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const read = (path: string) => readFileSync(new URL(`../../../${path}`, import.meta.url), "utf8");
const unindent = (text: string) => text.replace(/^[ \t]+/gm, "");

test("the manual's samples are from the games that the browser tests play", () => {
  const example = unindent(
    [
      "examples/hello/web/main.ts",
      "examples/hello/web/index.html",
      "e2e/arena/web/main.ts",
      "bench/netcode/web/main.ts",
      "bench/netcode/main.go",
    ]
      .map(read)
      .join(""),
  );
  const samples = [...(read("docs/browser.md") + read("docs/netcode.md")).matchAll(/```\w+\n(.*?)```/gs)];
  expect(samples).not.toEqual([]);
  for (const [, sample] of samples) expect(example).toContain(unindent(sample));
});
