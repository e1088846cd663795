import { OrreryError } from "../error.js";

/** A command that the game has given and the server has not yet answered. */
export interface Command {
  /**
   * The type's name. Its number is not kept, since a restarted server may number types differently.
   */
  readonly name: string;
  /** The encoded value. */
  readonly value: number[];
  /** The epoch of the world that the player was in when the command was given. */
  readonly epoch: number;
  /** The moment that was on screen when the command was given, in ticks. */
  readonly seenTick: number;
  /** Resolves the command's promise, or rejects it if there is an error. */
  readonly settle: (error?: OrreryError) => void;
}

const maxUnanswered = 10_000;

/** The commands that are waiting for an answer, whether or not they have been sent. */
export class PendingCommands {
  /** The keys are the commands' numbers, in rising order. */
  readonly unanswered = new Map<number, Command>();
  /** The highest number of a command that has succeeded, if any has. */
  succeeded: number | undefined;
  #lastNumber = 0;

  /** Adds a command and returns its number. */
  add(command: Command): number {
    if (this.unanswered.size >= maxUnanswered) {
      throw new OrreryError(
        "busy",
        `${maxUnanswered} commands are already waiting for their answers`,
        true,
      );
    }
    this.#lastNumber++;
    this.unanswered.set(this.#lastNumber, command);
    return this.#lastNumber;
  }

  settle(number: number, error?: OrreryError): void {
    if (!error) this.succeeded = Math.max(this.succeeded ?? 0, number);
    this.unanswered.get(number)?.settle(error);
    this.unanswered.delete(number);
  }

  /** Fails every command whose number is at most `upTo`. */
  abandon(error: OrreryError, upTo = Infinity): void {
    for (const number of this.unanswered.keys()) {
      if (number <= upTo) this.settle(number, error);
    }
  }
}
