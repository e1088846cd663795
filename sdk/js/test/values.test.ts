import { expect, test } from "vitest";
import { decode } from "../src/codec/decode.js";
import { encode } from "../src/codec/encode.js";
import { Reader } from "../src/codec/reader.js";
import { find, type Schema } from "../src/codec/schema.js";
import type { Commands } from "./sample.gen.js";
import sample from "./sample.json";
import { pack, small, wide } from "./stage.js";

const entry = find((sample as Schema).commands, "command", "every");
const every: Commands["every"] = {
  on: true,
  count: -1e15,
  big: -(2n ** 63n),
  huge: 2n ** 64n - 1n,
  single: 1.5,
  double: Math.PI,
  tenth: 0.3,
  mood: "cross",
  target: 2 ** 40 + 1,
  when: 1e15,
  text: "\ufeffhé 🪐",
  maybe: 0,
  moods: ["cross", "calm"],
  pair: [{ n: 2 ** 31 }, { n: -(2 ** 32) - 1 }],
};

test("every kind of value comes back as it went, beyond 32 bits too", () => {
  for (const value of [every, { ...every, maybe: null, moods: [], text: "" }]) {
    expect(decode(new Reader(new Uint8Array(encode(entry, value))), entry.type)).toEqual(value);
  }
});

test("bit codes reach 53 bits", () => {
  const largest = 2 ** 53 - 1;
  const r = new Reader(new Uint8Array(pack([wide(0), wide(1), wide(largest), small(largest - 8, 3)].flat())));
  expect([r.wide(), r.wide(), r.wide(), r.small(3)]).toEqual([0, 1, largest, largest - 8]);
});

test.each([
  [{ on: 1 }, "every.on must be true or false, not 1"],
  [{ count: 1.5 }, "every.count must be a whole number"],
  [{ count: 1e15 + 1 }, "every.count must be at most"],
  [{ big: 1 }, "every.big must be a bigint"],
  [{ huge: -1n }, "every.huge must be a bigint that fits uint64"],
  [{ single: 1e39 }, "every.single must be at most"],
  [{ double: Infinity }, "every.double must be a finite number"],
  [{ tenth: Number.NaN }, "every.tenth must be a finite number, not NaN"],
  [{ tenth: "1" }, 'every.tenth must be a finite number, not "1"'],
  [{ target: -1 }, "every.target must be at least 0"],
  [{ mood: "glad" }, "every.mood must be one of calm, cross"],
  [{ text: undefined }, "every.text must be a string, not undefined"],
  [{ text: "x".repeat(70_000) }, "every must be at most 65487 bytes"],
  [{ moods: ["calm", "calm", "calm", "calm"] }, "every.moods must be at most 3 items"],
  [{ pair: [{ n: 1 }] }, "every.pair must be 2 items"],
  [{ pair: [{ n: 1 }, null] }, "every.pair[1] must be an object"],
])("a bad value is refused by its field's name (%#)", (fields, message) => {
  expect(() => encode(entry, { ...every, ...fields })).toThrow(message);
});

test("a string's limit counts code points", () => {
  const shout = find((sample as Schema).commands, "command", "shout");
  expect(encode(shout, { text: "🪐".repeat(140) })).toHaveLength(2 + 4 * 140);
  expect(() => encode(shout, { text: "a".repeat(141) })).toThrow("shout.text must be at most 140 characters");
});
