import type { Configuration } from "../../../shared/protocol/nodes/configuration.ts";
import { applyNodeEdit, patchConfiguration } from "../../../shared/protocol/nodes/node-patch.ts";
import type { Run } from "../../../shared/protocol/run.ts";
import type { StepResult } from "../../../shared/protocol/step-result.ts";
import { CONFIGURATIONS } from "../../../shared/store/records/nodes.ts";
import { readPart } from "../../../shared/store/records/parts.ts";
import { readResults } from "../../../shared/store/records/runs.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import type { Context } from "../context.ts";
import { putConfiguration } from "./records.ts";

/** Applies what a stage's steps wrote to `MOSA_NODE_PATCH`. A step whose patch is refused fails, and keeps no patch. */
export async function applyStepPatches(
  { store, settings }: Context,
  transaction: Transaction,
  run: Run,
  results: readonly StepResult[],
): Promise<readonly StepResult[]> {
  if (!results.some((result) => result.patch)) return results;
  const row = await store.read(CONFIGURATIONS, run.node);
  if (row.value === undefined || run.configuration === undefined) return results;
  let base = await configurationOfRun(store, run, run.configuration);
  let current = row.value;
  const judged = results.map((result): StepResult => {
    if (result.patch === undefined) return result;
    const wanted = patchConfiguration(base, result.patch);
    if ("refusal" in wanted) return refused(result, wanted.refusal);
    const edited = applyNodeEdit(current, { base, wanted: wanted.configuration }, settings.allowNodeEdits);
    if ("refusal" in edited) return refused(result, edited.refusal);
    base = wanted.configuration;
    current = edited.configuration;
    return result;
  });
  putConfiguration(transaction, row, current, `node:${run.node}`, `run ${run.id}`);
  return judged;
}

/** As it was pinned, with the patches of the earlier stages. */
async function configurationOfRun(store: Store, run: Run, pinned: string): Promise<Configuration> {
  let configuration = await readPart<Configuration>(store, run.node, pinned);
  for (const { patch } of (await readResults(store, run.id)).flat()) {
    const patched = patch && patchConfiguration(configuration, patch);
    if (patched && "configuration" in patched) configuration = patched.configuration;
  }
  return configuration;
}

function refused(result: StepResult, reason: string): StepResult {
  return { ...result, state: "failed", reason, patch: undefined };
}
