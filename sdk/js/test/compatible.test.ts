import { expect, test } from "vitest";
import { findMismatch } from "../src/codec/compatible.js";
import type { Schema } from "../src/codec/schema.js";
import { game } from "./sample.gen.js";

test.each([
  [/"max":140/, '"max":20', undefined],
  [/"cross"/, '"cross","glad"', undefined],
  [/"calm","cross"/, '"cross","calm"', 'component "every"'],
  [/,"cross"/, "", 'component "every"'],
  [/"length":2/, '"length":3', 'component "every"'],
  [/"elem":\{"kind":"int"/, '"elem":{"kind":"time"', 'component "every"'],
  [/"step":0.125/, '"step":0.25', 'component "position"'],
  [/,"smooth":true/, "", 'component "facing"'],
  [/"coins"/, '"gems"', 'component "score"'],
  [/"name":"level".*?\}\}/, '$&,{"name":"more","type":{"kind":"bool"}}', 'input "zoom"'],
  [/"resource":true/, '"resource":false', 'resource "clock"'],
  [/"shout"/, '"yell"', 'command "shout"'],
])("if the server has %s as %s, the type that does not fit is %s", (from, to, type) => {
  const text = JSON.stringify(game.schema);
  expect(text).toMatch(from);
  expect(findMismatch(game.schema as Schema, JSON.parse(text.replace(from, to)))).toBe(type);
});
