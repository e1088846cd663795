import { beforeEach, expect, test, vi } from "vitest";
import { writeUvarint } from "../src/codec/encode.js";
import { connect, type Options } from "../src/connect.js";
import { Sender } from "../src/session/sender.js";
import { messageSplitter, openWebTransport } from "../src/transport/webtransport.js";
import { sockets } from "./page.js";
import { game } from "./sample.gen.js";
import { enter, noFrame, random, update, welcome } from "./stage.js";

const sessions: FakeSession[] = [];

function framed(message: Uint8Array): number[] {
  const out: number[] = [];
  writeUvarint(out, message.length);
  return [...out, ...message];
}

class FakeSession {
  readonly url: string;
  readonly sent: string[] = [];
  readonly closed = new Promise(() => {});
  readonly datagrams = { readable: new ReadableStream(), writable: new WritableStream() };
  open = () => {};
  readonly ready = new Promise<void>((resolve) => {
    this.open = resolve;
  });
  ended = false;
  #down: ReadableStreamDefaultController | undefined;

  constructor(url: string) {
    this.url = url;
    sessions.push(this);
  }

  async createBidirectionalStream() {
    const write = messageSplitter((message) => this.sent.push(new TextDecoder().decode(message)));
    const start = (down: ReadableStreamDefaultController) => {
      this.#down = down;
    };
    return { readable: new ReadableStream({ start }), writable: new WritableStream({ write }) };
  }

  close(): void {
    this.ended = true;
  }

  async answer(...messages: object[]): Promise<void> {
    this.open();
    await pass(0);
    const bytes = messages.map((m) => (m instanceof Uint8Array ? m : new TextEncoder().encode(JSON.stringify(m))));
    this.#down?.enqueue(new Uint8Array(bytes.flatMap(framed)));
    await pass(0);
  }
}

const pass = (ms: number) => vi.advanceTimersByTimeAsync(ms);
const seated = () => [{ ...welcome, token: "secret" }, enter, update({})];
const offer = (json: () => Promise<object>) => vi.stubGlobal("fetch", async () => ({ json }));

/** Lets seconds pass in which the server keeps the newest WebSocket alive. */
async function play(seconds: number, also?: FakeSession): Promise<void> {
  for (let i = 0; i < seconds; i++) {
    sockets.at(-1)?.answer(noFrame());
    await also?.answer(new Uint8Array());
    await pass(1000);
  }
}

beforeEach(() => {
  sessions.length = 0;
  vi.stubGlobal("WebTransport", FakeSession);
  offer(async () => ({}));
});

async function dial(options: Options = {}) {
  const joining = connect(game, { token: "", ...options });
  await pass(0);
  sockets[0]?.answer();
  return { joining };
}

test("a stream is cut into the same messages however it is split", () => {
  const next = random(1);
  const messages = [1, 0, 127, 128, 0, 20_000, 3].map((length) => Uint8Array.from({ length }, () => next() * 256));
  const stream = new Uint8Array(messages.flatMap(framed));
  for (const most of [1, 3, 200, stream.length]) {
    const got: Uint8Array[] = [];
    const feed = messageSplitter((message) => got.push(message));
    for (let at = 0, end = 0; at < stream.length; at = end) {
      end += Math.ceil(next() * most);
      feed(stream.slice(at, end));
    }
    expect(got).toEqual(messages.filter(({ length }) => length));
  }
});

test("WebTransport wins within its head start, and closing leaves no timer", async () => {
  const { joining } = await dial();
  await pass(90);
  await sessions[0].answer(...seated());
  const client = await joining;
  expect([sessions[0].url, client.network.transport]).toEqual(["https://game.test:443/orrery/connect", "webtransport"]);
  expect([sockets[0].sent, sockets[0].readyState]).toEqual([[], 3]);
  client.close();
  await pass(1000);
  expect([sessions[0].sent.at(-1)?.[0], sessions[0].ended, vi.getTimerCount()]).toEqual(["\x04", true, 0]);
});

test("WebSocket waits 100 ms for blocked UDP, and not at all where none is offered", async () => {
  await dial();
  await pass(99);
  expect(sockets[0].sent).toHaveLength(0);
  await pass(1);
  expect(sockets[0].sent).toHaveLength(1);

  offer(() => Promise.reject(new SyntaxError("no content")));
  await dial();
  sockets[1].answer();
  expect(sockets[1].sent).toHaveLength(1);
});

test("a late WebTransport resumes with a fresh token, and with no change of state", async () => {
  let tokens = 0;
  const { joining } = await dial({ token: () => `token ${++tokens}` });
  await pass(100);
  await sessions[0].answer();
  expect(sessions[0].sent).toEqual([]); // not before the first welcome
  sockets[0].answer(...seated());
  const client = await joining;
  await pass(0);
  expect(JSON.parse(sessions[0].sent[0])).toMatchObject({ token: "token 2", epoch: 1 });
  expect([client.state, sockets[0].readyState]).toEqual(["connected", 1]);
});

test("UDP that is blocked before the welcome costs two seconds, and not the join", async () => {
  const { joining } = await dial({ patience: 0 });
  await sessions[0].answer();
  await pass(2000);
  sockets[1].answer(...seated());
  expect([(await joining).network.transport, sessions.length]).toEqual(["websocket", 1]);
});

test("after a failure WebTransport rests a minute, and must then prove itself", async () => {
  const { joining } = await dial();
  await sessions[0].answer(...seated());
  const client = await joining;
  await pass(2100);
  sockets[1].answer(...seated());
  await play(59);
  expect([client.state, sessions.length]).toEqual(["connected", 1]);
  await play(1);
  await play(2, sessions[1]);
  expect(sessions[1].sent).toEqual([]);
  await play(2, sessions[1]);
  expect(client.network.transport).toBe("webtransport");

  await pass(2100);
  sockets[2].answer(...seated());
  await play(15 * 60);
  expect([client.state, sessions.length]).toEqual(["connected", 2]);
});

test.each([
  ["its machine slept", () => vi.setSystemTime(Date.now() + 60_000)],
  ["it came back from the browser's cache", () => window.dispatchEvent(new Event("pageshow"))],
])("a page does not blame UDP for what it lost while %s", async (_, stop) => {
  const { joining } = await dial();
  await sessions[0].answer(...seated());
  const client = await joining;
  stop();
  await sessions[0].answer(noFrame()); // which had been waiting
  await pass(2100);
  await sessions[1].answer(...seated());
  expect([client.state, client.network.transport]).toEqual(["connected", "webtransport"]);
});

test("a hidden page reconnects without waiting for a timer that the browser is holding back", async () => {
  const { joining } = await dial({ transport: "websocket" });
  sockets[0].answer(...seated());
  await joining;
  const prompt = setTimeout;
  vi.stubGlobal("setTimeout", () => 0); // one that is set from a timer may wait a minute
  await play(2);
  vi.stubGlobal("setTimeout", prompt);
  sockets[0].onclose();
  await pass(100);
  expect(sockets).toHaveLength(2);
});

test("the queues of datagrams are widened by their old names and their new", async () => {
  await dial();
  await sessions[0].answer();
  expect(sessions[0].datagrams).toMatchObject({
    incomingHighWaterMark: 64,
    incomingMaxBufferedDatagrams: 64,
    outgoingHighWaterMark: 16,
    outgoingMaxBufferedDatagrams: 16,
  });
});

test("no datagram is larger than Firefox says that it sends", () => {
  const sizes: number[] = [];
  const sender = new Sender(
    () => {},
    ({ length }) => sizes.push(length),
    0,
  );
  for (let n = 0; n < 300; n++) sender.sendAct(3, [], [0], 0);
  sender.poll(0);
  expect(sizes).toEqual([1022]);
});

test("a forced transport is the only one that is dialled", async () => {
  await dial({ transport: "websocket" });
  expect([sockets[0].sent.length, sessions.length]).toEqual([1, 0]);
  const failed = expect(connect(game, { transport: "webtransport" })).rejects.toMatchObject({ code: "lost" });
  await pass(5000);
  await failed;
  expect([sockets.length, sessions.length]).toEqual([1, 1]);
});

test("datagrams that a slow page cannot send are dropped, and do not hold up later ones", async () => {
  const socket = openWebTransport(new URL("wss://game.test/orrery/connect"), {
    opened() {},
    received() {},
    closed() {},
  });
  await pass(0);
  const sent: number[] = [];
  const write = ([n]: Uint8Array) => new Promise<void>((resolve) => sent.push(n) && setTimeout(resolve, 50));
  sessions[0].datagrams.writable = new WritableStream({ write });
  await sessions[0].answer();
  for (let n = 0; n < 100; n++) socket.sendDatagram?.(Uint8Array.of(n));
  await pass(500);
  socket.sendDatagram?.(Uint8Array.of(200));
  await pass(50);
  expect(sent).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 200]);
  socket.close();
});
