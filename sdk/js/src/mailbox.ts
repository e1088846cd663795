import { Signal, type Unsubscribe } from "./signal.js";

type Letter = [message: unknown, from: number];

const maxKept = 256;

/** Delivers one type of message. Some arrive with the first update, before the game can have asked for them. */
export class Mailbox {
  readonly #handlers = new Signal<Letter>();
  #kept: Letter[] | undefined = []; // the newest, until there has been a handler

  deliver(...letter: Letter): void {
    if (!this.#kept) this.#handlers.emit(...letter);
    else if (this.#kept.push(letter) > maxKept) this.#kept.shift();
  }

  on(handler: (...letter: Letter) => void): Unsubscribe {
    const unsubscribe = this.#handlers.on(handler);
    const kept = this.#kept ?? [];
    this.#kept = undefined;
    this.#handlers.emitAll(kept);
    return unsubscribe;
  }
}
