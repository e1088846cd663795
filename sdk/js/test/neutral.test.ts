import { expect, test } from "vitest";
import { neutral } from "../src/codec/neutral.js";
import type { Type } from "../src/codec/schema.js";

const angle = { kind: "fixed", step: 0.01, angle: true } as const;

test.each<[string, Type, held: unknown, released: unknown]>([
  ["a number goes to zero", { kind: "int" }, 4, 0],
  ["an angle stays", angle, 1.5, 1.5],
  ["an angle that was never set is zero", angle, undefined, 0],
  ["an angle with a neutral value goes to it", { ...angle, neutral: "0" }, 1.5, 0],
  ["a kept field stays", { kind: "optional", elem: { kind: "int" }, keep: true }, 3, 3],
  ["a list is emptied", { kind: "list", elem: { kind: "int" } }, [1], []],
  ["a float goes to its neutral value", { kind: "float64", neutral: "0.5" }, 1, 0.5],
  ["so does a bool", { kind: "bool", neutral: "true" }, false, true],
  ["so does an enum", { kind: "enum", names: ["back", "idle"], neutral: "idle" }, "back", "idle"],
  ["so does an int64", { kind: "int64", neutral: "-9007199254740993" }, 1n, -9007199254740993n],
  ["an array goes item by item", { kind: "array", length: 2, elem: angle }, [1, 2], [1, 2]],
])("when an input is let go, %s", (_, type, held, released) => {
  const input: Type = { kind: "struct", fields: [{ name: "field", type }] };
  expect(neutral(input, { field: held })).toEqual({ field: released });
});
