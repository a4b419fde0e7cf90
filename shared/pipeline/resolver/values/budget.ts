import { overLimit } from "../../diagnostics/error.ts";
import type { Span } from "../../diagnostics/span.ts";
import { LIMITS } from "../../limits.ts";

/** The work that one evaluation may still do. What a cache saves is charged all the same. */
export class Budget {
  #left: number;

  constructor(work: number = LIMITS.work) {
    this.#left = work;
  }

  get left(): number {
    return this.#left;
  }

  /** Takes work off without refusing it; the next `spend` does that. */
  charge(work: number): void {
    this.#left -= work;
  }

  spend(work: number, span: Span): void {
    this.#left -= work;
    if (this.#left < 0) throw overLimit("Evaluating this node takes too much work", LIMITS.work, span);
  }

  /** Pays for reading through text. */
  read(length: number, span: Span): void {
    this.spend(1 + Math.floor(length / 8), span);
  }

  /** Pays for a string before it is made. */
  write(length: number, span: Span): void {
    this.allow(length, span);
    this.read(length, span);
  }

  /** Refuses a string that has grown too long. */
  allow(length: number, span: Span): void {
    if (length > LIMITS.stringLength)
      throw overLimit("This string has too many characters", LIMITS.stringLength, span);
  }
}

/** Where work is being done, and who pays for it. */
export interface Meter {
  readonly budget: Budget;
  readonly span: Span;
}
