import { Signal, type Unsubscribe } from "../signal.js";

type Delivery = [message: unknown, from: number];

/** How many messages are kept for the first handler, beyond those that arrived while joining. */
const maxBacklog = 256;

/**
 * The game's handlers for one type of message. Messages can arrive with the first update, before
 * the game has been able to add a handler, so they are kept for the first handler.
 */
export class MessageHandlers {
  readonly #handlers = new Signal<Delivery>();
  /** The messages that are waiting for the first handler, or undefined once there has been one. */
  #backlog: Delivery[] | undefined = [];
  /** How many at the start of the backlog arrived while joining. These are never dropped. */
  #joinBacklog = 0;

  deliver(delivery: Delivery, joining: boolean): void {
    if (!this.#backlog) {
      this.#handlers.emit(...delivery);
      return;
    }
    const length = this.#backlog.push(delivery);
    if (joining) this.#joinBacklog = length;
    else if (length > this.#joinBacklog + maxBacklog) this.#backlog.splice(this.#joinBacklog, 1);
  }

  on(handler: (...delivery: Delivery) => void): Unsubscribe {
    const unsubscribe = this.#handlers.on(handler);
    const backlog = this.#backlog ?? [];
    this.#backlog = undefined;
    this.#handlers.emitAll(backlog);
    return unsubscribe;
  }
}
