import { compilePolicy } from "../../../shared/pipeline/compile.ts";
import { conclusionOf, replay } from "../../../shared/pipeline/replay.ts";
import { decodeFiles } from "../../../shared/protocol/policy/policy-files.ts";
import { conclusionDifferences } from "../../../shared/protocol/replay.ts";
import { accept } from "../local/accept.ts";
import { readPolicyDirectory } from "../local/read-policy.ts";
import { type PlanOptions, showPlan } from "../local/show-plan.ts";
import { painterFor, printProgress } from "../support/output.ts";
import { renderComparison } from "./comparison.ts";
import { readRecording } from "./recording-file.ts";

/** Plans from a recording, with its own policy or with an edited one. It does not observe this machine. */
export async function planFromRecording(
  file: string,
  directory: string | undefined,
  options: PlanOptions,
): Promise<void> {
  const {
    run,
    configuration,
    facts,
    owed,
    capabilities,
    ledger,
    observations,
    peers,
    pruning,
    conclusion,
    files,
    library,
  } = readRecording(file);
  const program = await compilePolicy({
    files: directory === undefined ? decodeFiles(files) : (await readPolicyDirectory(directory)).files,
    library: decodeFiles(library),
  });
  const snapshot = {
    facts,
    owed,
    capabilities,
    ledger,
    observations: new Map(observations.map(({ probe, answer }) => [probe, answer])),
  };
  const outcome = replay(program, { configuration, snapshot, peers, pruning });
  const differences = conclusionDifferences(conclusion, conclusionOf(outcome));
  const comparison = { run: run.id, node: configuration.name, planned: outcome.ok, differences };
  printProgress(`${renderComparison(comparison, painterFor(process.stderr))}\n`);
  await showPlan(accept(outcome), options);
}
