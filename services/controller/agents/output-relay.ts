import type { Output } from "../../../shared/protocol/api/agent-messages.ts";
import { LIMITS } from "../../../shared/protocol/limits.ts";
import { appendLiveOutput } from "../../../shared/store/records/runs.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import type { Context } from "../context.ts";

// Charged for each chunk, so that a flood of tiny ones is bounded too.
const CHUNK_OVERHEAD = 200;

/** Stores a connection's live output, up to a limit for each run. */
export class OutputRelay {
  readonly #context: Context;
  readonly #node: string;
  #run: string | undefined;
  #allowance = 0;

  constructor(context: Context, node: string) {
    this.#context = context;
    this.#node = node;
  }

  relay({ run, step, text }: Output): void {
    if (run !== this.#run) [this.#run, this.#allowance] = [run, LIMITS.liveOutputBytes];
    if (this.#allowance < 0) return;
    this.#allowance -= step.length + text.length + CHUNK_OVERHEAD;
    const chunk =
      this.#allowance >= 0
        ? { step, text }
        : {
            step: step.slice(0, 200),
            text: "\n[past the limit of live output; each step's result has its head and tail]\n",
          };
    const transaction = new Transaction();
    appendLiveOutput(transaction, run, chunk);
    if (!this.#context.floodControl.mayRelay(this.#node, transaction.bytes)) return;
    // Losing a chunk loses nothing for good: the step's result holds its output.
    this.#context.store.commit(transaction).catch(() => {});
  }
}
