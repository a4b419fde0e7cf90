import { createHash } from "node:crypto";
import { magnitudeOf } from "./numbers.ts";
import { asInteger, type PyValue } from "./values.ts";
import type { JinjaWork } from "./work.ts";

const WORDS = 624;
const SHIFT = 397;
const SEEDING_WORK = 2000;

/** Python's `random.Random(seed)`, a Mersenne Twister. A seed gives the numbers that it gives in Ansible. */
export class SeededGenerator {
  readonly #state = new Uint32Array(WORDS);
  #index = 0;

  constructor(seed: PyValue, work: JinjaWork) {
    work.spend(SEEDING_WORK + (typeof seed === "string" ? seed.length * 4 : 0));
    const key = keyOf(seed);
    const state = this.#state;
    const mixed = (index: number, factor: number): number =>
      Math.imul(this.#word(index - 1) ^ (this.#word(index - 1) >>> 30), factor);
    state[0] = 19650218;
    for (let index = 1; index < WORDS; index++) state[index] = mixed(index, 1812433253) + index;
    let index = 1;
    const stir = (factor: number, addend: number): void => {
      state[index] = (this.#word(index) ^ mixed(index, factor)) + addend;
      if (++index === WORDS) [state[0], index] = [this.#word(WORDS - 1), 1];
    };
    for (let step = 0; step < Math.max(WORDS, key.length); step++)
      stir(1664525, (key[step % key.length] ?? 0) + (step % key.length));
    for (let step = 1; step < WORDS; step++) stir(1566083941, -index);
    state[0] = 0x80000000;
  }

  /** From 0 up to a positive bound, which is left out. */
  below(bound: bigint): bigint {
    const bits = bound.toString(2).length;
    for (;;) {
      let number = 0n;
      for (let done = 0; done < bits; done += 32)
        number |= BigInt(this.#next() >>> Math.max(0, 32 - (bits - done))) << BigInt(done);
      if (number < bound) return number;
    }
  }

  #next(): number {
    const index = this.#index;
    const joined = (this.#word(index) & 0x80000000) | (this.#word(index + 1) & 0x7fffffff);
    let word = this.#word(index + SHIFT) ^ (joined >>> 1) ^ (joined & 1 ? 0x9908b0df : 0);
    this.#state[index] = word;
    this.#index = (index + 1) % WORDS;
    word ^= word >>> 11;
    word ^= (word << 7) & 0x9d2c5680;
    word ^= (word << 15) & 0xefc60000;
    return (word ^ (word >>> 18)) >>> 0;
  }

  #word(index: number): number {
    return this.#state[index % WORDS] ?? 0;
  }
}

/** The seed as a number in words of 32 bits, the lowest first. A string is followed by its SHA-512. */
function keyOf(seed: PyValue): number[] {
  const digits =
    typeof seed === "string"
      ? (Buffer.from(seed).toString("hex") + createHash("sha512").update(seed).digest("hex")).replace(
          /^0+/,
          "",
        )
      : magnitudeOf(asInteger(seed)).toString(16);
  const key: number[] = [];
  for (let end = digits.length; end > 0; end -= 8)
    key.push(Number.parseInt(digits.slice(Math.max(0, end - 8), end), 16));
  return key;
}
