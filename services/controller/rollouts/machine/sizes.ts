import type { Amount, RolloutOptions } from "../../../../shared/protocol/api/rollouts.ts";
import { UserError } from "../../../../shared/protocol/errors.ts";
import type { WaveSizes } from "../../../../shared/store/records/rollouts.ts";

/** Percentages round down, so that a limit is never passed, but a wave has at least one node. */
export function sizesFor(options: RolloutOptions, nodes: number): WaveSizes {
  const { canary = 1, batch = "25%", maxFailures = 0 } = options;
  if (figureOf(batch) === 0) throw new UserError("A batch must have at least one node.");
  const canaries = figureOf(canary) === 0 ? 0 : Math.max(1, nodesIn(canary, nodes));
  const batchSize = Math.max(1, nodesIn(batch, nodes));
  return {
    canaries,
    // Only an explicit --batch splits the canaries into several waves.
    canariesAtOnce: options.batch === undefined ? Math.max(canaries, batchSize) : batchSize,
    batch: batchSize,
    failures: nodesIn(maxFailures, nodes),
  };
}

function nodesIn(amount: Amount, nodes: number): number {
  const figure = figureOf(amount);
  if (!String(amount).endsWith("%")) return figure;
  if (figure > 100) throw new UserError(`${amount} is more than all of the nodes.`);
  return Math.floor((figure * nodes) / 100 + 1e-9);
}

function figureOf(amount: Amount): number {
  return Number.parseFloat(String(amount));
}
