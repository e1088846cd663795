import { expect, test } from "vitest";
import golden from "../../../testdata/golden.json";
import { Client } from "../src/client.js";
import { fromNumber } from "../src/codec/decode.js";
import type { Type } from "../src/codec/schema.js";
import { Session } from "../src/session/session.js";
import { random } from "./stage.js";

type AnyGame = Record<"components" | "resources" | "inputs" | "commands" | "messages", Record<string, unknown>>;

// FUZZTIME, as in 10m or 30s, has the test go on for that long from a new seed. FUZZSEED starts at one that failed.
const { FUZZTIME = "0s", FUZZSEED } = process.env;
const fuzzMs = Number.parseFloat(FUZZTIME) * ({ m: 60_000, h: 3_600_000 }[FUZZTIME.slice(-1)] ?? 1000);
const firstSeed = Number(FUZZSEED ?? (fuzzMs ? Date.now() % 1e9 : 1));

const exchanges = [golden.steps, golden.lossy].map((steps: { note: string; server?: string; datagram?: string }[]) =>
  steps.flatMap(({ server, datagram }) =>
    server || datagram ? [{ bytes: [...Buffer.from(server ?? datagram ?? "", "hex")], isDatagram: !server }] : [],
  ),
);

/** Changes a message's bits, its length, or if it is JSON, one of its values. */
function mutate(bytes: number[], below: (n: number) => number): number[] {
  const at = below(bytes.length);
  if (bytes[0] === "{".charCodeAt(0) && below(4)) {
    const text = Buffer.from(bytes).toString();
    const values = [...text.matchAll(/(?<=:)("[^"]*"|[\d.]+|true|false)/g)];
    const others = [
      "0",
      "-1",
      "0.5",
      "1e9",
      "1e300",
      "null",
      "[]",
      "{}",
      '""',
      '"__proto__"',
      ...values.map(([v]) => v),
    ];
    const { 0: old = "", index = 0 } = values[below(values.length)] ?? {};
    const value = others[below(below(2) ? 10 : others.length)];
    return [...Buffer.from(text.slice(0, index) + value + text.slice(index + old.length))];
  }
  const run = (byte: () => number) => Array.from({ length: 1 + below(8) }, byte);
  const changes = [
    () => [bytes[at] ^ (1 << below(8))],
    () => [],
    () => run(() => below(256)),
    () => run(() => 255),
    () => run(() => 0),
    () => bytes.slice(below(bytes.length)).slice(0, 32),
  ];
  return [...bytes.slice(0, at), ...changes[below(changes.length)](), ...(below(16) ? bytes.slice(at + 1) : [])];
}

/** A page gets its client only once this holds. */
function hasWorld(session: Session): boolean {
  try {
    return Boolean(session.world);
  } catch {
    return false;
  }
}

/** Plays one of Go's exchanges with a message changed, and draws a frame after each. It returns why the client ended. */
function play(seed: number): string {
  const next = random(((seed * 2654435) % 2147483646) + 1);
  const below = (n: number) => Math.floor(next() * n);
  const exchange = exchanges[below(2)];
  const changed = below(exchange.length);
  let now = 0;
  const session = new Session({ name: "golden" }, () => {});
  const client = new Client<AnyGame>(session, { now: () => now, frameTime: () => now, wake() {} });
  for (const [i, { bytes, isDatagram }] of exchange.slice(0, changed + 6).entries()) {
    let message = bytes;
    for (let times = i === changed ? 1 + below(3) : 0; times > 0; times--) message = mutate(message, below);
    now += 1000 / 30;
    if (isDatagram) session.receiveDatagram(new Uint8Array(message), now);
    else session.receive(new Uint8Array(message), now);
    if (i >= changed && hasWorld(session)) client.view();
  }
  return client.closed?.code ?? "";
}

test("a damaged message ends the client or is read, and never throws or hangs", {
  timeout: fuzzMs + 120_000,
}, async () => {
  const endings = new Set<string>();
  let seed = firstSeed;
  for (const until = Date.now() + fuzzMs; seed < firstSeed + 300 || Date.now() < until; seed++) {
    try {
      endings.add(play(seed));
    } catch (cause) {
      throw new Error(`FUZZSEED=${seed} repeats this`, { cause });
    }
    if (seed % 100 === 0) await new Promise(setImmediate); // so that the runner hears from this process
  }
  if (fuzzMs) console.log(`${seed - firstSeed} seeds from ${firstSeed}`);
  expect([...endings]).toEqual(expect.arrayContaining(["", "malformed"]));
});

test("an enum with no names is shown by its number", () => {
  expect(fromNumber({ kind: "enum" } as Type, 3)).toBe("3");
});

test.each([
  [4096, undefined],
  [4097, "malformed"],
  [1e9, "malformed"],
])("a welcome whose component has %i values ends the client as %s", (length, code) => {
  const type = { kind: "struct", fields: [{ name: "a", type: { kind: "array", length, elem: { kind: "bool" } } }] };
  const welcome = { type: "welcome", protocol: 2, player: "ada", schema: { components: [{ name: "big", type }] } };
  const session = new Session({ name: "golden" }, () => {});
  session.receive(Buffer.from(JSON.stringify(welcome)), 0);
  expect(session.error?.code).toBe(code);
});
