import { overLimit } from "../../../../diagnostics/error.ts";
import type { Span } from "../../../../diagnostics/span.ts";
import type { Budget, Meter } from "../../../values/budget.ts";
import type { Re2 } from "../../re2.ts";

/** Expressions, tags, macros, templates and values inside each other. It keeps well within the stack. */
const MAX_DEPTH = 500;
/** What is built is charged by its size, so that the budget bounds memory too: a unit is about four bytes. */
const MEMBER_WORK = 8;
const CHARACTERS_PER_UNIT = 2;

/** What one rendering spends. */
export class JinjaWork implements Meter {
  readonly budget: Budget;
  readonly re2: Re2;
  /** The part of a template that is being rendered, which an error marks. */
  span: Span;
  #depth = 0;

  constructor({ budget, span }: Meter, re2: Re2) {
    this.budget = budget;
    this.span = span;
    this.re2 = re2;
  }

  spend(units: number): void {
    this.budget.spend(units, this.span);
  }

  read(text: string): string {
    this.budget.read(text.length, this.span);
    return text;
  }

  /** Charges for a string of this length. Call it before building one that the inputs do not bound. */
  characters(count: number): void {
    this.budget.allow(count, this.span);
    this.spend(1 + Math.floor(Math.max(0, count) / CHARACTERS_PER_UNIT));
  }

  /** The same for the members of a list. */
  members(count: number): void {
    this.spend(MEMBER_WORK * (1 + Math.max(0, count)));
  }

  nested<T>(work: () => T): T {
    if (this.#depth >= MAX_DEPTH) {
      const suggestion = "Does a macro call itself, a template include itself or a list hold itself?";
      throw overLimit("This template is nested too deeply", MAX_DEPTH, this.span, suggestion);
    }
    this.#depth++;
    try {
      return work();
    } finally {
      this.#depth--;
    }
  }
}
