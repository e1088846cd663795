import { malformed } from "./error.js";

// A leading U+FEFF is part of a player's text, not a byte order mark.
const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

/**
 * Reads the protocol's bits and bytes, and throws at the end of its data, so no loop over it can hang.
 * Numbers reach 2^53, so they are put together by arithmetic and never by 32-bit shifts.
 */
export class Reader {
  readonly #data: Uint8Array;
  #at = 0; // in bits; a multiple of 8 whenever bytes are read

  constructor(data: Uint8Array) {
    this.#data = data;
  }

  /** The count of whole bytes left. */
  get left(): number {
    return this.#data.length - Math.ceil(this.#at / 8);
  }

  bit(): boolean {
    const byte = this.#data[this.#at >>> 3] ?? malformed("it ends too soon");
    return ((byte >> (this.#at++ & 7)) & 1) === 1;
  }

  bits(count: number): number {
    let value = 0;
    for (let i = 0, weight = 1; i < count; i++, weight *= 2) if (this.bit()) value += weight;
    return value;
  }

  small(k: number): number {
    let n = k;
    while (!this.bit()) if (++n > 52) malformed("a number is too large");
    return 2 ** n - 2 ** k + this.bits(n);
  }

  wide(): number {
    const n = this.bits(6);
    if (n > 53) malformed("a number is too large");
    return n && 2 ** (n - 1) + this.bits(n - 1);
  }

  /** Reads the sign that follows a magnitude. */
  signed(magnitude: number): number {
    return magnitude && this.bit() ? -magnitude : magnitude;
  }

  /** Moves from bits back to bytes. */
  align(): void {
    if (this.bits(-this.#at & 7)) malformed("its padding is not zero");
  }

  bytes(count: number): Uint8Array {
    if (count > this.left) malformed("it ends too soon");
    const start = this.#at / 8;
    this.#at += count * 8;
    return this.#data.subarray(start, start + count);
  }

  text(length: number): string {
    return utf8.decode(this.bytes(length));
  }

  uvarint(): number {
    for (let value = 0, weight = 1; weight < 2 ** 53; weight *= 128) {
      value += this.bits(7) * weight;
      if (!this.bit() && Number.isSafeInteger(value)) return value;
    }
    return malformed("a number is too large");
  }

  varint(): number {
    const n = this.uvarint();
    return n % 2 ? -(n + 1) / 2 : n / 2;
  }
}
