import type { History } from "../history.ts";
import { STAGES } from "../policy.ts";
import { entriesByRollout, groupBy, isInWave } from "./lookups.ts";

/** Each rollout's entries for one node. */
function entriesByNode(history: History) {
  const entriesOf = entriesByRollout(history);
  // With hooks on another node, a run that was missed there would leave a gap in any node's entries.
  const isComplete = (node: string, hooksOn?: string) =>
    hooksOn ? history.incompleteNodes.size === 0 : !history.incompleteNodes.has(node);
  return history.rollouts.flatMap((rollout) => {
    const groups = groupBy(entriesOf(rollout.id), ({ node }) => node);
    return rollout.nodes
      .filter(({ name }) => isComplete(name, rollout.options.hooksOn))
      .map((node) => ({ rollout, node, entries: groups.get(node.name) ?? [] }));
  });
}

/** A rollout with hooks restarts a node only between its before hook and its after hook. */
export function* changesAreDrained({ trace, runs, rollouts, incompleteNodes }: History) {
  const withHooks = new Set(rollouts.filter(({ options }) => options.before).map(({ id }) => id));
  const guarded = new Set(
    runs
      .filter((run) => isInWave(run) && withHooks.has(run.rollout!) && !incompleteNodes.has(run.node))
      .map(({ id }) => id),
  );
  const drained = new Set<string>();
  for (const { node, run, step, event } of trace) {
    if (step === "before" && event === "end") drained.add(node);
    if (step === "after") drained.delete(node);
    if (step in STAGES && guarded.has(run) && !drained.has(node))
      yield `run ${run} changed ${node}, which was not drained`;
  }
}

/** The after hook follows a health check that passed, unless the node was not changed at all. */
export function* onlyHealthyNodesReturn(history: History) {
  for (const { rollout, node, entries } of entriesByNode(history)) {
    if (!rollout.options.health) continue;
    let isHealthy = true;
    for (const { step, event } of entries) {
      if (step in STAGES) isHealthy = false;
      if (step === "health") isHealthy = event === "end";
      if (step === "after" && !isHealthy)
        yield `rollout ${rollout.id} put ${node.name} back without a health check that passed`;
    }
  }
}

export function* healthDecidesTheOutcome(history: History) {
  const states = new Map(history.runs.map(({ id, state }) => [id, state]));
  for (const { rollout, node, entries } of entriesByNode(history)) {
    const { id, options, state, events } = rollout;
    const hasFailed = entries.some(
      ({ step, event, run }) => step === "health" && event === "fail" && states.get(run) === "failed",
    );
    const isCalledFailed = events.some(
      (event) => event.type === "node" && event.node.name === node.name && event.node.state === "failed",
    );
    if (hasFailed && !isCalledFailed) yield `rollout ${id} ignored the failed health check of ${node.name}`;

    if (!options.health || state !== "done" || (node.state !== "changed" && node.state !== "unchanged"))
      continue;
    const sinceChange = entries.slice(entries.findLastIndex(({ step }) => step in STAGES) + 1);
    const passes = sinceChange.filter(({ step, event }) => step === "health" && event === "end").length;
    // A bake has a check at each of its ends.
    if (passes < (options.bakeMs ? 2 : 1))
      yield `rollout ${id} is done, and ${node.name} passed ${passes} health checks`;
  }
}

/** A rollout lists the nodes that it left drained, and no node that it put back. */
export function* drainedNodesAreListed(history: History) {
  const states = new Map(history.runs.map(({ id, state }) => [id, state]));
  for (const { rollout, node, entries } of entriesByNode(history)) {
    const last = entries.findLast(({ step }) => step === "before" || step === "after");
    const isListed = rollout.drained.includes(node.name);
    if (last?.step === "before" && !isListed)
      yield `rollout ${rollout.id} left ${node.name} drained, and does not say so`;
    // A later before hook may have been cut off before it wrote a line.
    const hasPassed = node.state === "changed" || node.state === "unchanged";
    if (last?.step === "after" && states.get(last.run) === "changed" && hasPassed && isListed)
      yield `rollout ${rollout.id} lists ${node.name} as drained, and has put it back`;
    if (rollout.state === "done" && hasPassed && last?.step === "before")
      yield `rollout ${rollout.id} is done, and never put ${node.name} back`;
  }
}
