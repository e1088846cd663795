import { OrreryError } from "./error.js";

/** It is kept by name, since a new server may number the types anew. */
export interface Command {
  readonly name: string;
  readonly value: number[];
  readonly epoch: number;
  /** The moment that the player saw, in ticks. */
  readonly seen: number;
  readonly settle: (error?: OrreryError) => void;
}

const maxUnanswered = 10_000;

/** The commands that wait for their answers, sent or not. */
export class Commands {
  /** By number, in order. */
  readonly unanswered = new Map<number, Command>();
  #last = 0;

  /** Returns the command's number. */
  add(command: Command): number {
    if (this.unanswered.size >= maxUnanswered) {
      throw new OrreryError("busy", `${maxUnanswered} commands are already waiting for their answers`, true);
    }
    this.unanswered.set(++this.#last, command);
    return this.#last;
  }

  settle(number: number, error?: OrreryError): void {
    this.unanswered.get(number)?.settle(error);
    this.unanswered.delete(number);
  }

  /** Fails those up to a number. */
  abandon(error: OrreryError, last = Infinity): void {
    for (const number of this.unanswered.keys()) if (number <= last) this.settle(number, error);
  }
}
