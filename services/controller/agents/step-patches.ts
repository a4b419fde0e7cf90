import type { Configuration } from "../../../shared/protocol/nodes/configuration.ts";
import { applyNodeEdit, patchConfiguration } from "../../../shared/protocol/nodes/node-patch.ts";
import type { Run } from "../../../shared/protocol/run.ts";
import type { StepResult } from "../../../shared/protocol/step-result.ts";
import { CONFIGURATIONS } from "../../../shared/store/records/nodes.ts";
import { readPart } from "../../../shared/store/records/parts.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import { type NodeWriter, putConfiguration } from "../nodes/records.ts";
import type { RunReader } from "../runs/views.ts";

/** Applies what a stage's steps wrote to `MOSA_NODE_PATCH`. A step whose patch is refused fails, and keeps no patch. */
export async function applyStepPatches(
  deps: NodeWriter & RunReader,
  transaction: Transaction,
  run: Run,
  results: readonly StepResult[],
): Promise<readonly StepResult[]> {
  if (!results.some((result) => result.patch)) return results;
  const row = await deps.store.read(CONFIGURATIONS, run.node);
  if (row.value === undefined || run.configuration === undefined) return results;
  let base = await configurationOfRun(deps, run, run.configuration);
  let current = row.value;
  const checked = results.map((result): StepResult => {
    if (result.patch === undefined) return result;
    const wanted = patchConfiguration(base, result.patch);
    if ("refusal" in wanted) return refused(result, wanted.refusal);
    const edited = applyNodeEdit(current, { base, wanted: wanted.configuration }, deps.allowNodeEdits);
    if ("refusal" in edited) return refused(result, edited.refusal);
    base = wanted.configuration;
    current = edited.configuration;
    return result;
  });
  putConfiguration(transaction, row, current, `node:${run.node}`, `run ${run.id}`);
  return checked;
}

/** As it was pinned, with the patches of the earlier stages. */
async function configurationOfRun(
  { content, runHistory }: RunReader,
  run: Run,
  pinned: string,
): Promise<Configuration> {
  let configuration = await readPart<Configuration>(content, run.node, pinned);
  for (const { patch } of (await runHistory.results(run.id)).flat()) {
    const patched = patch && patchConfiguration(configuration, patch);
    if (patched && "configuration" in patched) configuration = patched.configuration;
  }
  return configuration;
}

function refused(result: StepResult, reason: string): StepResult {
  return { ...result, state: "failed", reason, patch: undefined };
}
