import { overLimit } from "../../diagnostics/error.ts";
import type { Span } from "../../diagnostics/span.ts";
import { LIMITS } from "../../limits.ts";

/** The work that one evaluation may still do. A cache hit is charged as the work that it saves. */
export class Budget {
  #left: number;

  constructor(work: number = LIMITS.work) {
    this.#left = work;
  }

  get left(): number {
    return this.#left;
  }

  /** Like `spend`, but never throws. If the budget is exceeded, the next `spend` does. */
  charge(work: number): void {
    this.#left -= work;
  }

  refund(work: number): void {
    this.#left += work;
  }

  spend(work: number, span: Span): void {
    this.#left -= work;
    if (this.#left < 0) throw overLimit("Evaluating this node takes too much work", LIMITS.work, span);
  }

  /** Charges for reading a text. */
  read(length: number, span: Span): void {
    this.spend(1 + Math.floor(length / 8), span);
  }

  /** Charges for a string before it is built, and throws if it would be too long. */
  write(length: number, span: Span): void {
    this.allow(length, span);
    this.read(length, span);
  }

  /** Throws if a string of this length is over the limit. */
  allow(length: number, span: Span): void {
    if (length > LIMITS.stringLength)
      throw overLimit("This string has too many characters", LIMITS.stringLength, span);
  }
}

/** The budget to charge, and the span to mark if it runs out. */
export interface Meter {
  readonly budget: Budget;
  readonly span: Span;
}
