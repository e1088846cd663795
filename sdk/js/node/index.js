// The package's entry under Node, which before version 22 has no WebSocket of its own.
import { WebSocket } from "ws";

globalThis.WebSocket ??= class extends WebSocket {
  constructor(...args) {
    super(...args);
    this.on("error", () => {}); // a close follows, as in a browser; an error that nobody hears would end the process
  }
};

export * from "../dist/index.js";
