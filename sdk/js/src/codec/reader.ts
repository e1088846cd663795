import { malformed } from "../error.js";

// A leading U+FEFF is part of a player's text, not a byte order mark.
const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

/**
 * Reads the protocol's bit codes and bytes, which docs/reference/protocol.md defines. It throws at
 * the end of its data, so no loop over it can hang. Numbers reach 2^53, so they are built with
 * arithmetic and never with 32-bit shifts.
 */
export class Reader {
  readonly #data: Uint8Array;
  /** The position in bits. It is a multiple of 8 whenever bytes are read. */
  #bitOffset = 0;

  constructor(data: Uint8Array) {
    this.#data = data;
  }

  /** The number of bytes that have been read, wholly or in part. */
  get offset(): number {
    return (this.#bitOffset + 7) >>> 3;
  }

  /** The number of whole bytes that have not been read. */
  get remaining(): number {
    return this.#data.length - this.offset;
  }

  bit(): boolean {
    const byte = this.#data[this.#bitOffset >>> 3] ?? malformed("it ends too soon");
    return ((byte >> (this.#bitOffset++ & 7)) & 1) === 1;
  }

  bits(count: number): number {
    let value = 0;
    for (let i = 0, weight = 1; i < count; i++, weight *= 2) {
      if (this.bit()) value += weight;
    }
    return value;
  }

  /** Reads an exponential Golomb code of order k, which is short for small numbers. */
  small(k: number): number {
    let n = k;
    while (!this.bit()) {
      n++;
      if (n > 52) malformed("a number is too large");
    }
    return 2 ** n - 2 ** k + this.bits(n);
  }

  /** Reads a number that is sent as its length in bits, and then all its bits but the highest. */
  wide(): number {
    const n = this.bits(6);
    if (n > 53) malformed("a number is too large");
    return n && 2 ** (n - 1) + this.bits(n - 1);
  }

  /** Reads the sign bit that follows a magnitude other than 0, and returns the signed number. */
  signed(magnitude: number): number {
    return magnitude && this.bit() ? -magnitude : magnitude;
  }

  /** Skips the padding up to the next whole byte. */
  align(): void {
    if (this.bits(-this.#bitOffset & 7)) malformed("its padding is not zero");
  }

  skip(bytes: number): void {
    if (bytes > this.remaining) malformed("it ends too soon");
    this.#bitOffset += bytes * 8;
  }

  bytes(count: number): Uint8Array {
    this.skip(count);
    return this.#data.subarray(this.offset - count, this.offset);
  }

  text(length: number): string {
    return utf8.decode(this.bytes(length));
  }

  /** Reads an unsigned LEB128 number. */
  uvarint(): number {
    for (let value = 0, weight = 1; weight < 2 ** 53; weight *= 128) {
      value += this.bits(7) * weight;
      if (!this.bit() && Number.isSafeInteger(value)) return value;
    }
    return malformed("a number is too large");
  }

  /** Reads a signed number in zigzag form. */
  varint(): number {
    const n = this.uvarint();
    return n % 2 ? -(n + 1) / 2 : n / 2;
  }
}
