import { isFinal, isSuccess } from "../../../shared/protocol/run.ts";
import type { History } from "../history.ts";
import { endedRuns, groupBy } from "./lookups.ts";

export function* everyRunEndsOnce(history: History) {
  const { runs, acceptedRuns, seenEnded, endings, trace, incompleteNodes } = history;
  const known = new Set(runs.map(({ id }) => id));
  const executed = trace.filter(({ host }) => !incompleteNodes.has(host)).map(({ run }) => run);
  for (const id of [...(incompleteNodes.size === 0 ? acceptedRuns : []), ...executed]) {
    if (!known.has(id)) yield `run ${id} is lost`;
  }
  const kept = new Set(history.contents.runs.map(({ id }) => id));
  for (const { id, node, state } of runs) {
    if (!isFinal(state)) {
      if (kept.has(id) || !incompleteNodes.has(node)) yield `run ${id} is still ${state}`;
    } else if ((seenEnded.get(id) ?? state) !== state)
      yield `run ${id} ended as ${seenEnded.get(id)}, then as ${state}`;
  }
  if (incompleteNodes.size === 0 ? endings !== runs.length : endings < runs.length)
    yield `${runs.length} runs ended ${endings} times`;
}

/** Nothing in the workload fails but a health check, so any other failure is Mosa's own. */
export function* everyEndingHasItsCause(history: History) {
  for (const { run } of endedRuns(history)) {
    const { id, state, steps, reason } = run;
    const trouble = steps.find((step) => step.state !== "changed" && step.state !== "unchanged");
    const hasStep = (wanted: string) => steps.some((step) => step.state === wanted);
    if (isSuccess(state) && trouble)
      yield `run ${id} is ${state}, though ${trouble.name} is ${trouble.state}`;
    if (state === "failed" && !hasStep("failed") && !reason?.includes("deadline"))
      yield `run ${id} failed for no fault of a step: ${reason}`;
    if (state === "interrupted" && !hasStep("interrupted"))
      yield `run ${id} is interrupted, and no step of it is`;
    if (state === "cancelled" && run.rollout === null && !history.cancelRequests.includes(id))
      yield `run ${id} is cancelled, which nobody asked for`;
  }
}

export function* tallyCountsTheSteps(history: History) {
  for (const { run } of endedRuns(history).filter((ended) => isSuccess(ended.run.state))) {
    for (const state of ["changed", "unchanged"] as const) {
      const steps = run.steps.filter((step) => step.state === state).length;
      const counted = run.tally[state] ?? 0;
      if (counted !== steps) yield `run ${run.id} counts ${counted} ${state} steps, and lists ${steps}`;
    }
  }
}

export function* runsNeverOverlap({ trace }: History) {
  const current = new Map<string, string>();
  const superseded = new Set<string>();
  for (const { host, run, step } of trace) {
    if (superseded.has(run)) yield `${host}: ${step} of run ${run} overlapped run ${current.get(host)}`;
    else if (current.get(host) !== run) {
      superseded.add(current.get(host) ?? "");
      current.set(host, run);
    }
  }
}

export function* queuesKeepTheirOrder({ trace, acceptedRuns }: History) {
  const places = new Map(acceptedRuns.map((id, place) => [id, place]));
  const accepted = trace.filter(({ run }) => places.has(run));
  for (const [host, entries] of groupBy(accepted, (entry) => entry.host)) {
    const order = [...new Set(entries.map(({ run }) => run))];
    for (const [at, run] of order.slice(1).entries()) {
      if (places.get(run)! < places.get(order[at]!)!)
        yield `${host}: run ${order[at]} ran before run ${run}, which was queued first`;
    }
  }
}
