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
  readonly sentDatagrams: Uint8Array[] = [];
  #incoming: ReadableStreamDefaultController | undefined;
  readonly datagrams = {
    readable: new ReadableStream({
      start: (incoming) => {
        this.#incoming = incoming;
      },
    }),
    writable: new WritableStream({ write: (datagram) => void this.sentDatagrams.push(datagram) }),
  };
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

  /** Opens, and delivers a datagram that has no frame. */
  async knock(): Promise<void> {
    await this.answer();
    this.#incoming?.enqueue(Uint8Array.of(0));
    await pass(0);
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
const offer = (ticket: string) => ({ type: "offer", ticket, port: 7778 });

/** Lets seconds pass in which the server keeps the newest WebSocket alive. */
async function play(seconds: number): Promise<void> {
  for (let i = 0; i < seconds; i++) {
    sockets.at(-1)?.answer(noFrame());
    await pass(1000);
  }
}

beforeEach(() => {
  sessions.length = 0;
  vi.stubGlobal("WebTransport", FakeSession);
  vi.stubGlobal("fetch", async () => ({ json: async () => ({}) }));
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

async function join() {
  const { joining } = await dial();
  sockets[0].answer(...seated());
  return joining;
}

test("a client starts on WebSocket at once, and says that it takes offers only if it can", async () => {
  await dial();
  expect([JSON.parse(sockets[0].sent[0] as string).datagrams, sessions.length]).toEqual([true, 0]);
  Reflect.deleteProperty(globalThis, "WebTransport");
  await dial();
  sockets[1].answer();
  expect(JSON.parse(sockets[1].sent[0] as string)).not.toHaveProperty("datagrams");
});

test("acks move to a path with its first datagram, and back when it is withdrawn", async () => {
  const client = await join();
  const events: unknown[] = [];
  client.onEnter((entered) => events.push(entered));
  sockets[0].answer(offer("T"));
  await sessions[0].answer();
  await play(3);
  expect(sessions[0].url).toBe("https://game.test:7778/orrery/connect?ticket=T");
  expect([client.network.transport, sessions[0].sentDatagrams]).toEqual(["websocket", []]);

  await sessions[0].knock();
  const onStream = sockets[0].sent.length;
  await play(3);
  expect([client.network.transport, sockets[0].sent.length]).toEqual(["webtransport", onStream]);
  expect(sessions[0].sentDatagrams).not.toEqual([]);

  sockets[0].answer(offer(""));
  await sessions[0].knock(); // This one was on its way.
  const inDatagrams = sessions[0].sentDatagrams.length;
  await play(3);
  expect([client.network.transport, sessions[0].sentDatagrams.length]).toEqual(["websocket", inDatagrams]);
  expect(sockets[0].sent.length).toBeGreaterThan(onStream);
  expect([client.state, sockets.length, events]).toEqual(["connected", 1, []]);

  client.close();
  await pass(1000);
  expect([sessions[0].ended, vi.getTimerCount()]).toEqual([true, 0]);
});

test("a path that opens after it was withdrawn is not used, and the next offer closes it", async () => {
  const client = await join();
  sockets[0].answer(offer("T"), offer(""));
  await sessions[0].knock();
  expect(client.network.transport).toBe("websocket");
  sockets[0].answer(offer("U"));
  await sessions[1].knock();
  await play(1);
  expect([client.network.transport, sessions[0].ended]).toEqual(["webtransport", true]);
});

test("a path that never opens costs nothing", async () => {
  const client = await join();
  sockets[0].answer(offer("T"));
  await play(7);
  expect([client.state, sockets.length, sessions[0].ended]).toEqual(["connected", 1, true]);
});

test("where no WebSocket opens, the whole connection goes by WebTransport", async () => {
  const joining = connect(game, { token: "" });
  await pass(0);
  sockets[0].onclose();
  await pass(0);
  await sessions[0].answer(...seated());
  expect([(await joining).network.transport, sessions[0].url]).toEqual([
    "webtransport",
    "https://game.test:443/orrery/connect",
  ]);
});

test("a frame that has met a stall is acknowledged at once", () => {
  const acks: number[] = [];
  const sender = new Sender(() => acks.push(now), undefined, 1000, true);
  let now = 0;
  for (const [i, time] of [1000, 1033, 1067, 1200, 1201, 1202].entries()) {
    now = time;
    sender.ack.updates++;
    sender.onFrame({ tick: 1 + i, base: i, actsReceived: 0, ping: 0 }, 30, now);
    sender.poll(now);
  }
  expect(acks).toEqual([1000, 1200]);
});

test("an act goes in three datagrams, numbered after the acts that only the stream carried", () => {
  const sent: number[][] = [];
  const sender = new Sender(() => {}, undefined, 0);
  sender.sendAct(2, [], [7], 0);
  sender.poll(0);
  sender.useDatagrams((datagram) => sent.push([...datagram.slice(5)]));
  sender.sendAct(2, [], [8], 1);
  for (let now = 1; now < 200; now++) sender.poll(now);
  expect(sent).toEqual(Array(3).fill([1, 3, 2, 0, 8]));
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
  await dial({ transport: "webtransport" });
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
