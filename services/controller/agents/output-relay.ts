import type { Output } from "../../../shared/protocol/api/agent-messages.ts";
import { LIMITS } from "../../../shared/protocol/limits.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import type { AgentDependencies } from "./dependencies.ts";

// Charged for each chunk, so that a flood of tiny ones is bounded too.
const CHUNK_OVERHEAD = 200;

/** Stores a connection's live output, up to a limit for each run. */
export class OutputRelay {
  readonly #deps: AgentDependencies;
  readonly #node: string;
  #run: string | undefined;
  #bytesLeft = 0;

  constructor(deps: AgentDependencies, node: string) {
    this.#deps = deps;
    this.#node = node;
  }

  relay({ run, step, text }: Output): void {
    if (run !== this.#run) [this.#run, this.#bytesLeft] = [run, LIMITS.liveOutputBytes];
    if (this.#bytesLeft < 0) return;
    this.#bytesLeft -= step.length + text.length + CHUNK_OVERHEAD;
    const chunk =
      this.#bytesLeft >= 0
        ? { step, text }
        : {
            step: step.slice(0, 200),
            text: "\n[past the limit of live output; each step's result has its head and tail]\n",
          };
    const { store, liveRuns, floodControl } = this.#deps;
    const transaction = new Transaction();
    liveRuns.appendOutput(transaction, run, chunk);
    if (!floodControl.mayRelay(this.#node, transaction.bytes)) return;
    // Losing a chunk loses nothing for good: the step's result holds its output.
    store.commit(transaction).catch(() => {});
  }
}
