import type { History, HostState } from "../history.ts";
import { assignments, didConverge, endedRuns, groupBy } from "./lookups.ts";

/** How a host differs from what a revision says, if it does. */
function differenceFrom({ revisions }: History, revision: string | null, { disk, loaded }: HostState) {
  const pushed = revisions.get(revision ?? "");
  if (!pushed) return "has a revision that nobody pushed";
  const [version, serial] = disk.split("/").map(Number) as [number, number];
  const [lowest, highest] = pushed.serials;
  if (version !== pushed.version) return `has version ${version}, not ${pushed.version}`;
  if (serial < lowest || serial > highest)
    return `has secret ${serial}, which version ${version} does not pin`;
  return loaded === disk ? undefined : `has version ${disk} and runs ${loaded}`;
}

/** Judged by the last line that each run wrote, so a later run cannot hide what an earlier one left. */
export function* successMeansConverged(history: History) {
  for (const { run, entries } of endedRuns(history)) {
    const last = entries.at(-1);
    const difference = last && didConverge(run) && differenceFrom(history, run.revision, last);
    if (difference) yield `run ${run.id} succeeded, and ${run.node} ${difference}`;
  }
}

/** A run that finds nothing to do writes no line, so it is judged by the last line before it. */
export function* unchangedMeansConverged(history: History) {
  const entriesOf = groupBy(history.trace, ({ run }) => run);
  for (const [node, runs] of assignments(history)) {
    let known: HostState | undefined;
    for (const run of runs) {
      // A run that was cut off may have changed the host after its last line.
      if (run.state === "interrupted" || run.state === "cancelled") known = undefined;
      else known = entriesOf.get(run.id)?.at(-1) ?? known;
      const difference = known && run.state === "unchanged" && differenceFrom(history, run.revision, known);
      if (difference) yield `run ${run.id} found nothing to do, and ${node} ${difference}`;
    }
  }
}

/** An idle node has what its assigned revision says, or Mosa does not call it converged. */
export function* nodeStatesAreTrue(history: History) {
  for (const inspection of history.inspections.filter(({ state }) => state === "converged")) {
    const difference = differenceFrom(history, inspection.revision, inspection);
    if (difference) yield `${inspection.node} is called converged, and ${difference}`;
  }
}

export function* successClearsAFailure({ runs, inspections, incompleteNodes }: History) {
  for (const [node, own] of groupBy(runs, (run) => run.node)) {
    const last = own.toSorted((a, b) => (a.endedAt ?? "").localeCompare(b.endedAt ?? "")).at(-1)!;
    const state = inspections.findLast((inspection) => inspection.node === node)?.state;
    if (didConverge(last) && !incompleteNodes.has(node) && (state === "failing" || state === "drifted"))
      yield `${node} is called ${state}, though its last run, ${last.id}, succeeded`;
  }
}

/** Where a rotation raced with a push, the revision may pin either value, but the same one for every node and run. */
export function* aRevisionHasOneSecret({ trace, runs }: History) {
  const successes = new Set(runs.filter(didConverge).map(({ id }) => id));
  const restarts = trace.filter(
    ({ run, step, event }) => successes.has(run) && step === "restart" && event === "end",
  );
  for (const [version, entries] of groupBy(restarts, (entry) => entry.version)) {
    const serials = new Set(entries.map(({ disk }) => disk.split("/")[1]));
    if (serials.size > 1) yield `version ${version} came with the secrets ${[...serials].join(" and ")}`;
  }
}

/** No run may succeed and leave a change of the configuration that no restart has followed. */
export function* refreshesAreKept({ trace, runs }: History) {
  const successes = new Set(runs.filter(didConverge).map(({ id }) => id));
  const lastEntry = new Map(trace.map(({ run }, index) => [run, index]));
  const pending = new Set<string>();
  for (const [index, { event, host, run, step }] of trace.entries()) {
    if (step === "configure") pending.add(host);
    if (step === "restart" && event === "end") pending.delete(host);
    if (lastEntry.get(run) === index && successes.has(run) && pending.has(host))
      yield `${host}: run ${run} succeeded without the restart that was pending`;
  }
}

export function* theLastRolloutReachesAll({ inspections, finalVersion, revisions }: History) {
  if (finalVersion === undefined) return;
  for (const { node, state, revision } of new Map(inspections.map((last) => [last.node, last])).values()) {
    const version = revisions.get(revision ?? "")?.version;
    if (state !== "converged" || version !== finalVersion)
      yield `${node} ends ${state} on version ${version}, not converged on ${finalVersion}`;
  }
}
