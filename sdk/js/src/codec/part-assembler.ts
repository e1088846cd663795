/**
 * Reassembles a long update. The server sends one in parts, so that a client on a slow network does
 * not mistake the wait for silence.
 */
export class PartAssembler {
  readonly #parts: Uint8Array[] = [];
  #size = 0;

  /** Adds a part. Its first byte, the tag, is dropped. */
  add(part: Uint8Array): void {
    this.#parts.push(part.subarray(1));
    this.#size += part.length - 1;
  }

  /** Returns the whole update, and empties the assembler. */
  take(): Uint8Array {
    const whole = new Uint8Array(this.#size);
    let offset = 0;
    for (const part of this.#parts.splice(0)) {
      whole.set(part, offset);
      offset += part.length;
    }
    this.#size = 0;
    return whole;
  }
}
