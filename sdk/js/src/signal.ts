/** Removes the callback that was added by the call that returned this. */
export type Unsubscribe = () => void;

/**
 * Calls the game's code. If that throws, the error is reported as uncaught and the client goes on.
 */
export function callGuarded<Args extends unknown[]>(
  callback: (...args: Args) => void,
  ...args: Args
): void {
  try {
    callback(...args);
  } catch (error) {
    (globalThis.reportError ?? console.error)(error);
  }
}

/**
 * An event with a list of callbacks. Callbacks may be added and removed while it is being emitted.
 */
export class Signal<Args extends unknown[]> {
  readonly #callbacks = new Set<(...args: Args) => void>();

  get empty(): boolean {
    return this.#callbacks.size === 0;
  }

  on(callback: (...args: Args) => void): Unsubscribe {
    // The wrapper lets the same function be added twice.
    const wrapper = (...args: Args) => callback(...args);
    this.#callbacks.add(wrapper);
    return () => void this.#callbacks.delete(wrapper);
  }

  emit(...args: Args): void {
    this.emitAll([args]);
  }

  /**
   * Emits several events in order. A callback that is added meanwhile gets none of them, and one
   * that is removed gets no more.
   */
  emitAll(events: Args[]): void {
    const callbacks = [...this.#callbacks];
    for (const args of events) {
      for (const callback of callbacks) {
        if (this.#callbacks.has(callback)) callGuarded(callback, ...args);
      }
    }
  }
}
