import type { RunView } from "../../../shared/protocol/api/runs.ts";
import type { History, TraceEntry } from "../history.ts";
import { COMMANDS, STAGES, unguardedSteps } from "../policy.ts";
import { didConverge, endedRuns, groupBy } from "./lookups.ts";

/** Compares, in both directions, the steps that each run reports with those that its host recorded. */
export function* reportsMatchTheTrace(history: History) {
  for (const { run, entries } of endedRuns(history)) {
    const mismatch = runMismatch(run, entries);
    if (mismatch) yield mismatch;
    else for (const step of [...Object.keys(STAGES), ...COMMANDS]) yield* stepMismatches(run, entries, step);
  }
}

function runMismatch(run: RunView, entries: TraceEntry[]) {
  const { id, kind, state, node } = run;
  const [first] = entries;
  if (kind === "dry-run") return first && `dry run ${id} ran ${first.step}`;
  if (first && (state === "unreachable" || state === "unchanged" || run.startedAt === null))
    return `run ${id} is ${run.startedAt === null ? "not started" : state}, yet it ran ${first.step}`;
  if (!first && state === "changed") return `run ${id} is changed, and ran no step`;
  const foreign = entries.find(({ step }) => COMMANDS.includes(step) !== (kind === "command"));
  if (foreign) return `${kind} run ${id} ran ${foreign.step}`;
  const left = unguardedSteps(node).find((step) => !entries.some((entry) => entry.step === step));
  return didConverge(run) && left ? `run ${id} succeeded without ${left}, which has no guard` : undefined;
}

function* stepMismatches({ id, steps }: RunView, entries: TraceEntry[], step: string) {
  // A bake repeats its check, as `health 1/2` and so on.
  const results = steps.filter(({ name }) => name.split(" ")[0] === step);
  const reported = (state: string) => results.filter((result) => result.state === state).length;
  const logged = (event: string) =>
    entries.filter((entry) => entry.step === step && entry.event === event).length;
  const [changed, failed, interrupted] = [reported("changed"), reported("failed"), reported("interrupted")];
  const [starts, ends, failures] = [logged("start"), logged("end"), logged("fail")];

  if (starts > Math.max(1, results.length)) yield `step ${step} started twice in run ${id}`;
  else if (starts > changed + failed + interrupted)
    yield `step ${step} ran in run ${id}, which reports it as ${results.at(-1)?.state ?? "nothing"}`;
  else if (ends + failures > starts) yield `step ${step} ended in run ${id} without a start`;
  else if (starts < changed + failed) yield `run ${id} reports step ${step}, which never started`;
  else if (ends + failures < starts - interrupted) yield `step ${step} never ended in run ${id}`;
  else if (ends < changed) yield `run ${id} reports step ${step} as changed, and it failed`;
  else if (failures < failed) yield `run ${id} reports step ${step} as failed, and it did not fail`;
}

export function* stagesKeepTheirOrder({ trace }: History) {
  const staged = trace.filter(({ step }) => step in STAGES);
  for (const [run, entries] of groupBy(staged, (entry) => entry.run)) {
    const started = new Set(unguardedSteps(entries[0]!.node));
    for (const [at, { step, event }] of entries.entries()) {
      if (entries.slice(0, at).some((earlier) => STAGES[earlier.step]! > STAGES[step]!))
        yield `run ${run}: the ${event} of ${step} came after a later stage began`;
      if (event !== "start") continue;
      const hasEnded = (name: string) =>
        entries.some((entry) => entry.step === name && entry.event === "end");
      const missing = [...started].find((name) => STAGES[name]! < STAGES[step]! && !hasEnded(name));
      if (missing) yield `run ${run}: ${step} started without ${missing}, of an earlier stage`;
      started.add(step);
    }
  }
}

/** A step runs on its run's node, and comes from the plan for that node and that run's revision. */
export function* stepsBelongToTheirRun(history: History) {
  const rollouts = new Map(history.rollouts.map((rollout) => [rollout.id, rollout]));
  for (const { run, entries } of endedRuns(history)) {
    const rollout = rollouts.get(run.rollout ?? "");
    const revision = run.kind === "command" ? rollout?.revision : run.revision;
    const expected = history.revisions.get(revision ?? "")?.version;
    for (const { host, node, step, version } of entries) {
      const hookNode =
        step === "before" || step === "after" ? rollout?.options.hooksOn?.split("=")[1] : undefined;
      if (host !== run.node) yield `run ${run.id} of ${run.node} ran on ${host}`;
      else if (host !== (hookNode ?? node)) yield `run ${run.id} ran steps for ${node} on ${host}`;
      if (version !== expected) yield `run ${run.id} of version ${expected} ran steps of version ${version}`;
    }
  }
}
