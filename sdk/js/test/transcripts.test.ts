import { readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import type { Client } from "../src/client.js";
import { Reader } from "../src/codec/reader.js";
import type { Schema } from "../src/codec/schema.js";
import { connect, type OrreryError } from "../src/index.js";
import { protocol } from "../src/session/handshake.js";
import { type FakeSocket, sockets } from "./page.js";
import { noFrame, result } from "./stage.js";

type Values = Record<string, unknown>;
type AnyGame = Record<"components" | "resources" | "inputs" | "commands" | "messages", Values>;
type Range = [least: number, most: number];

/** docs/reference/sessions.md says what each key means. */
interface Step {
  play?: string;
  repeat?: number;
  steps?: Step[];
  wait?: number;
  call?: "connect" | "listen" | "close";
  patience?: number;
  input?: string;
  command?: string;
  value?: Values;
  length?: number;
  dial?: Range;
  host?: string;
  socket?: "open" | "refuse" | "drop";
  server?: Values;
  bytes?: string;
  answer?: Range;
  hello?: Values;
  sent?: string[];
  sentCount?: Range;
  acked?: number;
  ackCount?: Range;
  answers?: string[];
  messages?: number[];
  messageCount?: Range;
  state?: string;
  error?: string;
  dials?: number;
}

type Scripts = Record<string, Step[]>;
const file: { schema: Schema; scenes: Scripts; transcripts: Scripts } = JSON.parse(
  readFileSync(new URL("../../../testdata/sessions.json", import.meta.url), "utf8"),
);

const [ackTag, inputTag, leaveTag, timedTag] = [1, 2, 4, 16];

function expectWithin(value: number, [least, most]: Range): void {
  expect(value).toBeGreaterThanOrEqual(least);
  expect(value).toBeLessThanOrEqual(most);
}

/** The game, the server and the clock of one transcript. */
class Player {
  #client: Client<AnyGame> | undefined;
  #refusal: OrreryError | undefined;
  #socket: FakeSocket | undefined;
  #dials = 0;
  #commands = 0;
  #session: unknown;
  #hello: Values = {};
  #acked = 0;
  readonly #acks: number[] = [];
  readonly #sent: string[] = [];
  readonly #answers: string[] = [];
  readonly #messages: number[] = [];

  async play(steps: Step[]): Promise<void> {
    for (const [i, step] of steps.entries()) {
      try {
        if (step.play) await this.play(file.scenes[step.play]);
        for (let n = 0; n < (step.repeat ?? 0); n++) await this.play(step.steps ?? []);
        this.#beGame(step);
        this.#beServer(step);
        if (step.dial) await this.#awaitDial(step.dial, step.host);
        await vi.advanceTimersByTimeAsync(step.wait ?? 0);
        for (const message of this.#socket?.sent.splice(0) ?? []) this.#read(message);
        this.#check(step);
      } catch (cause) {
        throw new Error(`step ${i + 1}, ${JSON.stringify(step)}`, { cause });
      }
    }
  }

  #beGame({ call, patience, input, command, length = 0, value = { text: "x".repeat(length) } }: Step): void {
    if (call === "connect") {
      connect<AnyGame>({ name: "script" }, { url: "http://game.test", token: "", patience }).then(
        (client) => (this.#client = client),
        (error) => (this.#refusal = error),
      );
    }
    const client = this.#client as Client<AnyGame>;
    if (call === "listen") client.onMessage("count", (message) => this.#messages.push((message as { n: number }).n));
    if (call === "close") client.close();
    if (input) client.input(input, value);
    if (!command) return;
    const number = ++this.#commands;
    client.command(command, value).then(
      () => this.#answers.push(`${number} ok`),
      ({ code, retry }) => this.#answers.push(`${number} ${code}${retry ? " retry" : ""}`),
    );
  }

  #beServer({ socket: action, server, bytes, answer }: Step): void {
    const socket = this.#socket as FakeSocket;
    if (action === "open") socket.answer();
    else if (action) socket.onclose();
    const welcome = server?.type === "welcome" && { protocol, game: "script", player: "ann", schema: file.schema };
    if (server) socket.answer({ ...welcome, ...server });
    if (bytes) socket.answer(new Uint8Array(Buffer.from(bytes, "hex")));
    if (!answer) return;
    const [first, last] = answer;
    socket.answer(noFrame(...Array.from({ length: last - first + 1 }, (_, i) => result(first + i))));
  }

  async #awaitDial([least, most]: Range, host?: string): Promise<void> {
    const began = performance.now();
    while (sockets.length === this.#dials && performance.now() - began <= most) await vi.advanceTimersByTimeAsync(1);
    expectWithin(performance.now() - began, [least, most]);
    this.#socket = sockets[this.#dials++];
    if (host) expect(new URL(this.#socket.url).host).toBe(host);
  }

  #read(message: string | Uint8Array): void {
    if (typeof message === "string") {
      this.#hello = JSON.parse(message);
      this.#session ??= this.#hello.session;
      return;
    }
    const r = new Reader(message);
    const tag = r.bits(8);
    this.#acked = r.uvarint();
    if (tag === ackTag) this.#acks.push(this.#acked);
    else if (tag === leaveTag) this.#sent.push("leave");
    else {
      const [epoch, number, type] = [r.uvarint(), r.uvarint(), r.uvarint()];
      if (tag > timedTag) for (const _ of ["for", "seen"]) r.uvarint();
      const role = tag % timedTag === inputTag ? "input" : "command";
      const value = Buffer.from(message.subarray(message.length - r.remaining)).toString("hex");
      this.#sent.push(`${role} ${number} ${file.schema[`${role}s`][type].name} epoch ${epoch} value ${value}`);
    }
  }

  #check(step: Step): void {
    if (step.hello) expect(this.#hello).toMatchObject({ protocol, session: this.#session, ...step.hello });
    if (step.sent) expect(this.#sent.splice(0)).toEqual(step.sent);
    if (step.sentCount) expectWithin(this.#sent.splice(0).length, step.sentCount);
    if (step.acked) expect(this.#acked).toBe(step.acked);
    if (step.ackCount) expectWithin(this.#acks.splice(0).length, step.ackCount);
    if (step.answers) expect(this.#answers.splice(0).sort()).toEqual(step.answers);
    if (step.messages) expect(this.#messages.splice(0)).toEqual(step.messages);
    if (step.messageCount) expectWithin(this.#messages.splice(0).length, step.messageCount);
    if (step.state) expect(this.#client?.state).toBe(step.state);
    if (step.error) expect((this.#refusal ?? this.#client?.closed)?.code).toBe(step.error);
    if (step.dials !== undefined) expect(sockets.length - this.#dials).toBe(step.dials);
  }
}

test.each(Object.entries(file.transcripts))("%s", (_, steps) => new Player().play(steps));
