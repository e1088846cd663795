import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium, type Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";

/** A circle on the canvas, with the text written on it. */
export interface Disc {
  x: number;
  y: number;
  radius: number;
  edge: string;
  text?: string;
}

export interface Frame {
  discs: Disc[];
  /** The count of messages, datagrams and pieces of a stream from the server before this frame was drawn. */
  received: number;
}

declare global {
  /** The last frames that the page drew, oldest first. */
  var drawn: Frame[];
  /** The transport of each hello that the page has sent. */
  var greeted: string[];
  /** How many datagrams the page has sent beside a WebSocket. */
  var datagramsSent: number;
}

/** By default HTTP/3 is off. WebTransport works all the same, but then only by a certificate's hash. */
export function launch(flags = ["--disable-quic"]): Promise<Browser> {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM || onPath.find(existsSync);
  if (!executablePath) throw new Error("these tests need chromium on PATH, or its path in CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", ...flags] });
}

/**
 * Opens a page in a browser profile of its own, whose tabs record what they draw. An uncaught error that is not
 * `allowed` fails the test.
 */
export async function open(browser: Browser, allowed?: RegExp): Promise<Page> {
  const context = await browser.newContext({ viewport: { width: 1008, height: 728 } });
  const errors: string[] = [];
  context.on("weberror", (event) => allowed?.test(event.error().message) || errors.push(event.error().message));
  onTestFinished(async () => {
    await context.close();
    expect(errors).toEqual([]);
  });
  await context.addInitScript(record);
  return context.newPage();
}

// Runs in the page. Tests read the canvas's calls, so the game needs no hooks for them.
function record(): void {
  globalThis.drawn = [];
  let received = 0;
  globalThis.WebSocket = class extends WebSocket {
    constructor(url: string) {
      super(url);
      this.addEventListener("message", () => received++);
    }
  };
  const { read } = ReadableStreamDefaultReader.prototype;
  ReadableStreamDefaultReader.prototype.read = function () {
    return read.call(this).finally(() => received++);
  };

  globalThis.greeted = [];
  globalThis.datagramsSent = 0;
  const note = (transport: string, message: unknown) => {
    const text = message instanceof Uint8Array ? new TextDecoder().decode(message) : String(message);
    if (text.includes('{"type":"hello"')) greeted.push(transport);
  };
  const [{ send }, { write }] = [WebSocket.prototype, WritableStreamDefaultWriter.prototype];
  WebSocket.prototype.send = function (message) {
    note("websocket", message);
    send.call(this, message);
  };
  WritableStreamDefaultWriter.prototype.write = function (chunk) {
    note("webtransport", chunk);
    if (chunk?.[0] === 6 && greeted.at(-1) === "websocket") datagramsSent++;
    return write.call(this, chunk);
  };

  const pen = CanvasRenderingContext2D.prototype;
  const { reset, arc, fillText } = pen;
  pen.reset = function () {
    drawn = [...drawn.slice(-1), { discs: [], received }];
    reset.call(this);
  };
  pen.arc = function (x, y, radius, ...rest) {
    drawn.at(-1)?.discs.push({ x, y, radius, edge: String(this.strokeStyle) });
    arc.call(this, x, y, radius, ...rest);
  };
  pen.fillText = function (text, ...rest) {
    Object.assign(drawn.at(-1)?.discs.at(-1) ?? {}, { text });
    fillText.call(this, text, ...rest);
  };
}
