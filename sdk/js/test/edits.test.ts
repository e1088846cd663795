import { expect, test } from "vitest";
import { type BytesLeaf, readBytes, zeroBytes } from "../src/codec/bytes.js";
import { decode } from "../src/codec/decode.js";
import { encode } from "../src/codec/encode.js";
import { Reader } from "../src/codec/reader.js";
import { layoutOf, readRecord } from "../src/codec/record.js";
import type { Type } from "../src/codec/schema.js";
import { bytes, pack, random, small } from "./stage.js";

const rows: Type = { kind: "list", elem: { kind: "list", elem: { kind: "int" } } };
const encoded = (value: number[][]) => encode({ name: "rows", type: rows }, value);
const readerOf = (bits: number[]) => new Reader(new Uint8Array(pack(bits)));
const added = (all: number[]) => bytes(...all).slice(1);
const edit = (kept: number, dropped: number, all: number[]) => [
  1,
  ...small(kept, 3),
  ...small(dropped, 3),
  ...added(all),
];
const leafOf = (value: number[][]) => readBytes(readerOf(added(encoded(value))), rows, zeroBytes(rows));
const apply = (old: BytesLeaf, ...edits: number[][]) => readBytes(readerOf([...edits.flat(), 0]), rows, old);

const twenty = Array.from({ length: 20 }, (_, i) => [i]);

test("the items that an edit leaves alone are not decoded again", () => {
  const old = leafOf(twenty);
  const next = apply(old, edit(0, 1, [19]), edit(10, 2, [])).value as number[][];
  const before = old.value as number[][];
  expect(next).toEqual(twenty.filter((_, i) => i !== 5));
  expect(next.filter((item) => !before.includes(item))).toEqual([]);
});

test.each([
  ["keeps more than there is", edit(42, 0, []), "it ends too soon"],
  ["drops more than there is", edit(40, 2, []), "it ends too soon"],
  ["adds more than it holds", [1, ...small(1, 3), ...small(0, 3), ...small(2 ** 50, 3)], "it ends too soon"],
  ["leaves a list that is cut short", edit(0, 1, [21]), "it ends too soon"],
  ["leaves bytes over", edit(0, 1, [19]), "a value has bytes left over"],
])("an edit that %s is refused", (_, damaged, reason) => {
  expect(() => apply(leafOf(twenty), damaged)).toThrow(reason);
});

test("a change to a leaf beyond the last is refused", () => {
  const layout = layoutOf({ name: "flags", type: { kind: "array", length: 9, elem: { kind: "bool" } } });
  const old = { id: 2, components: [{ layout, leaves: layout.zero }] };
  const flipping = (index: number) => readRecord(readerOf([1, 1, 1, ...small(index, 0), 0]), old, [layout], 1);
  expect(flipping(8).components[0].leaves[8]).toBe(1);
  expect(() => flipping(9)).toThrow("a field that an entity lacks");
});

// The bytes are all small, so an edit often moves where the items after it start and end.
test("any edit gives what its bytes decode to, or is refused if they do not", () => {
  const next = random(1);
  const below = (n: number) => Math.floor(next() * n);
  const some = (most: number) => Array.from({ length: below(most + 1) }, () => below(3));
  const attempt = <T>(read: () => T) => {
    try {
      return read();
    } catch (error) {
      expect(String(error)).toMatch(/too soon|left over|longer than its bytes/);
      return undefined;
    }
  };
  let leaf = leafOf([]);
  let accepted = 0;
  for (let round = 0; round < 3000; round++) {
    if (leaf.bytes.length < 32) leaf = leafOf(Array.from({ length: 40 }, () => some(2)));
    const rest = [...leaf.bytes];
    const want: number[] = [];
    const edits = Array.from({ length: 1 + below(2) }, () => {
      const kept = rest.splice(0, below(rest.length));
      const dropped = rest.splice(0, below(4));
      const fresh = some(3);
      want.push(...kept, ...fresh);
      return edit(kept.length, dropped.length, fresh);
    });
    const got = attempt(() => apply(leaf, ...edits));
    expect(got?.value).toEqual(attempt(() => decode(new Reader(new Uint8Array([...want, ...rest])), rows)));
    if (got) accepted++;
    leaf = got ?? leaf;
  }
  expect(accepted).toBeGreaterThan(200);
});
