/** Puts together a long update, which comes in parts so that a slow line is not taken for a silent one. */
export class Parts {
  readonly #parts: Uint8Array[] = [];
  #size = 0;

  /** Takes a part, with its first byte. */
  add(part: Uint8Array): void {
    this.#parts.push(part.subarray(1));
    this.#size += part.length - 1;
  }

  /** Returns all that has been added, and starts again. */
  take(): Uint8Array {
    const whole = new Uint8Array(this.#size);
    for (const part of this.#parts.splice(0)) {
      whole.set(part, whole.length - this.#size);
      this.#size -= part.length;
    }
    return whole;
  }
}
