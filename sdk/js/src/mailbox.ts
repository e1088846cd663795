import { Signal, type Unsubscribe } from "./signal.js";

type Letter = [message: unknown, from: number];

const maxKept = 256; // beside all that came on joining

/** Delivers one type of message. Some arrive with the first update, before the game can have asked for them. */
export class Mailbox {
  readonly #handlers = new Signal<Letter>();
  #kept: Letter[] | undefined = []; // until there has been a handler
  #onJoining = 0; // how many of those came up to the first view

  deliver(letter: Letter, joining: boolean): void {
    if (!this.#kept) this.#handlers.emit(...letter);
    else if (joining) this.#onJoining = this.#kept.push(letter);
    else if (this.#kept.push(letter) > this.#onJoining + maxKept) this.#kept.splice(this.#onJoining, 1);
  }

  on(handler: (...letter: Letter) => void): Unsubscribe {
    const unsubscribe = this.#handlers.on(handler);
    const kept = this.#kept ?? [];
    this.#kept = undefined;
    this.#handlers.emitAll(kept);
    return unsubscribe;
  }
}
