import type { ReliableMessage } from "../codec/reliable.js";
import type { PendingCommands } from "./commands.js";
import { MessageHandlers } from "./message-handlers.js";

/**
 * Delivers the server's reliable messages to the game, in order. Each waits until the frame that it
 * was sent after is in view, so that a command's result never comes before its effects.
 */
export class ReceiveQueue {
  /**
   * How many reliable messages have arrived since the last welcome that did not resume the session.
   */
  count = 0;
  /** True until the first frame is in view. The game cannot add handlers before that. */
  joining = true;

  readonly #commands: PendingCommands;
  /** The game's handlers, by the name of the message type. */
  readonly #handlers = new Map<string, MessageHandlers>();
  readonly #waiting: { messages: ReliableMessage[]; afterTick: number }[] = [];

  constructor(commands: PendingCommands) {
    this.#commands = commands;
  }

  handlersFor(name: string): MessageHandlers {
    const handlers = this.#handlers.get(name) ?? new MessageHandlers();
    this.#handlers.set(name, handlers);
    return handlers;
  }

  /** Queues messages until the view reaches `afterTick`. */
  add(messages: ReliableMessage[], afterTick = 0): void {
    this.count += messages.length;
    if (messages.length) this.#waiting.push({ messages, afterTick });
  }

  /**
   * Delivers the messages that were waiting for `tick` or an earlier one. With no argument it
   * delivers all of them, for when their frames will never come.
   */
  deliver(tick = Infinity): void {
    while (this.#waiting[0] && this.#waiting[0].afterTick <= tick) {
      for (const message of this.#waiting.shift()?.messages ?? []) {
        if ("name" in message) {
          this.handlersFor(message.name).deliver([message.value, message.from], this.joining);
        } else {
          this.#commands.settle(message.command, message.error);
        }
      }
    }
  }
}
