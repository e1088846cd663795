import { afterEach, beforeEach, vi } from "vitest";

// Importing this file gives each test a page, with fake sockets and timers.

/** Those that this test has opened. */
export const sockets: FakeSocket[] = [];

export class FakeSocket {
  readonly OPEN = 1;
  readonly url: string;
  readonly sent: (string | Uint8Array)[] = [];
  readyState = 0;
  onopen = () => {};
  onclose = () => {};
  onmessage = (_: { data: ArrayBufferLike }) => {};

  constructor(url: string) {
    this.url = url;
    sockets.push(this);
  }

  send(message: string | Uint8Array): void {
    this.sent.push(message);
  }

  close(): void {
    this.readyState = 3;
  }

  answer(...messages: object[]): void {
    if (this.readyState === 0) {
      this.readyState = this.OPEN;
      this.onopen();
    }
    for (const message of messages) {
      const bytes = message instanceof Uint8Array ? message : new TextEncoder().encode(JSON.stringify(message));
      this.onmessage({ data: bytes.buffer });
    }
  }
}

beforeEach(() => {
  sockets.length = 0;
  vi.useFakeTimers();
  vi.stubGlobal("WebSocket", FakeSocket);
  // The server answers requests, and does so at once, so that a test need not await each dial.
  // biome-ignore lint/suspicious/noThenProperty: It stands for a promise that has no delay.
  vi.stubGlobal("fetch", () => ({ then: (answer: (response: object) => void) => answer({ status: 204 }) }));
  vi.stubGlobal("window", new EventTarget());
  vi.stubGlobal("document", Object.assign(new EventTarget(), { baseURI: "https://game.test/play/?room=a#top" }));
});

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});
