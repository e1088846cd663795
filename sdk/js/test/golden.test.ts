import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Client } from "../src/client.js";
import type { Entry, Type } from "../src/codec/schema.js";
import { Session } from "../src/session/session.js";

type Values = Record<string, unknown>;
type AnyGame = Record<"components" | "resources" | "inputs" | "commands" | "messages", Values>;

interface Step {
  note: string;
  server?: string;
  datagram?: string;
  expect?: { tick: number; entities: Values; resources: Values; notices: Values[] };
  client?: string;
  send?: { input?: string; command?: string; value: Values };
}

/** The file holds 64-bit numbers as strings. */
const asInFile = (value: unknown) => JSON.parse(JSON.stringify(value, (_, v) => (typeof v === "bigint" ? `${v}` : v)));

function fromFile(entries: Entry[], name: string, value: Values): Values {
  const { fields = [] } = (entries.find((entry) => entry.name === name) as Entry).type as Type & { kind: "struct" };
  const big = fields.filter(({ type }) => type.kind.endsWith("int64"));
  return { ...value, ...Object.fromEntries(big.map(({ name }) => [name, BigInt(value[name] as string)])) };
}

const golden = JSON.parse(readFileSync(new URL("../../../testdata/golden.json", import.meta.url), "utf8"));

test.each(["steps", "lossy"])("the client decodes and encodes the %s that Go recorded", async (exchange) => {
  let now = 0;
  let sent = "";
  const session = new Session({ name: "golden" }, (message) => {
    if (message[0] !== 1) sent = Buffer.from(message).toString("hex"); // the file has no acks
  });
  // A frame long after the last update shows that update exactly.
  const client = new Client<AnyGame>(session, { now: () => now, frameTime: () => now + 1e9, wake() {} });
  const notices: Values[] = [];
  let commands = 0;

  const send = ({ input, command, value }: NonNullable<Step["send"]>) => {
    const { schema } = session.handshake;
    if (input) client.input(input, fromFile(schema.inputs, input, value));
    if (!command) return;
    const number = ++commands;
    client.command(command, fromFile(schema.commands, command, value)).then(
      () => notices.push({ command: number, code: "", error: "" }),
      ({ code, reason }) => notices.push({ command: number, code, error: reason }),
    );
  };
  const seen = () => {
    const resources = session.handshake.schema.components.filter(({ resource }) => resource);
    return asInFile({
      tick: client.tick,
      entities: Object.fromEntries(client.view().map(({ id, ...components }) => [id, components])),
      resources: Object.fromEntries(resources.map(({ name }) => [name, client.resource(name)])),
      notices: notices.splice(0),
    });
  };

  const [welcome, ...steps] = golden[exchange] as Step[];
  session.receive(Buffer.from(welcome.server as string, "hex"), now);
  for (const { name } of session.handshake.schema.messages) {
    client.onMessage(name, (value, from) => notices.push({ message: name, from, value }));
  }
  for (const step of steps) {
    now += 1000 / 30;
    if (step.server) await session.receive(Buffer.from(step.server, "hex"), now); // and let commands settle
    if (step.datagram) await session.receiveDatagram(Buffer.from(step.datagram, "hex"), now);
    if (step.expect) expect(seen(), step.note).toEqual(step.expect);
    if (step.send) send(step.send);
    if (step.client) expect(sent, step.note).toBe(step.client);
  }
  expect(client.closed).toMatchObject({ code: "kicked", reason: "time is up", retry: false });
});
