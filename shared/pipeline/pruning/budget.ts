import { overLimit } from "../diagnostics/error.ts";
import { LIMITS } from "../limits.ts";

/** The work that ordering a node's removals may still take. The node wrote its ledger, and may have written anything. */
export class PruningBudget {
  #left: number = LIMITS.pruningWork;

  spend(work: number): void {
    this.#left -= work;
    if (this.#left >= 0) return;
    const suggestion = "Drop fewer declarations at once, or forget some of what is left behind.";
    throw overLimit(
      "Ordering this node's removals takes too much work",
      LIMITS.pruningWork,
      undefined,
      suggestion,
    );
  }

  /** Charges for reading a text. */
  read({ length }: string): void {
    this.spend(1 + Math.floor(length / 64));
  }
}
