/** Stops a callback from being called again. */
export type Unsubscribe = () => void;

/** Calls the game's code. What it throws is reported like any uncaught error, and the client carries on. */
export function guarded<Args extends unknown[]>(callback: (...args: Args) => void, ...args: Args): void {
  try {
    callback(...args);
  } catch (error) {
    (globalThis.reportError ?? console.error)(error);
  }
}

/** A list of callbacks, which they may change while they are being called. */
export class Signal<Args extends unknown[]> {
  readonly #callbacks = new Set<(...args: Args) => void>();

  get empty(): boolean {
    return this.#callbacks.size === 0;
  }

  on(callback: (...args: Args) => void): Unsubscribe {
    const own = (...args: Args) => callback(...args); // one function may be added twice
    this.#callbacks.add(own);
    return () => void this.#callbacks.delete(own);
  }

  emit(...args: Args): void {
    this.emitAll([args]);
  }

  /** A callback that is added part of the way through gets none of these events, and one that is removed no more. */
  emitAll(events: Args[]): void {
    const callbacks = [...this.#callbacks];
    for (const args of events) {
      for (const callback of callbacks) if (this.#callbacks.has(callback)) guarded(callback, ...args);
    }
  }
}
