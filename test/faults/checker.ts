import type { RunSummary } from "../../shared/protocol/api/runs.ts";
import { isFinal, isSuccess } from "../../shared/protocol/run.ts";
import { STAGES } from "./workload.ts";

export interface LedgerEntry {
  event: string;
  node: string;
  run: string;
  step: string;
}

/** What the steps wrote, what the operator was told, and what the server says once the faults have stopped. */
export interface History {
  ledger: LedgerEntry[];
  acceptedRuns: string[];
  seenEnded: Map<string, string>;
  acknowledgedTags: { node: string; tag: string }[];
  waveSize: number;
  runs: Pick<RunSummary, "id" | "node" | "state" | "kind" | "rollout" | "startedAt" | "endedAt">[];
  /** The server's own count of runs that ended. */
  endings: number;
  tags: Map<string, string[]>;
  finalVersion: string;
  /** Each node's version on disk, and the one that its last restart loaded. */
  versions: Map<string, { configured: string; loaded: string }>;
}

export function violationsIn(history: History) {
  const checks = [
    oneEnding,
    startsOnce,
    stagesInOrder,
    noOverlap,
    wavesInSize,
    editsKept,
    refreshesKept,
    converged,
  ];
  return checks.flatMap((check) => [...check(history)]);
}

function* oneEnding({ runs, acceptedRuns, seenEnded, endings, ledger }: History) {
  const states = new Map(runs.map(({ id, state }) => [id, state]));
  for (const id of new Set([...acceptedRuns, ...ledger.map(({ run }) => run)])) {
    if (!states.has(id)) yield `run ${id} is lost`;
  }
  for (const { id, state } of runs) {
    if (!isFinal(state)) yield `run ${id} is still ${state}`;
    else if ((seenEnded.get(id) ?? state) !== state)
      yield `run ${id} ended as ${seenEnded.get(id)}, then as ${state}`;
  }
  if (endings !== runs.length) yield `${runs.length} runs ended ${endings} times`;
}

function* startsOnce({ ledger }: History) {
  const started = new Set<string>();
  for (const { run, step } of ledger.filter(({ event }) => event === "start")) {
    if (started.has(`${run} ${step}`)) yield `step ${step} started twice in run ${run}`;
    started.add(`${run} ${step}`);
  }
}

function* stagesInOrder({ ledger }: History) {
  const reached = new Map<string, number>();
  for (const { run, step, event } of ledger) {
    const stage = STAGES[step]!;
    if (stage < (reached.get(run) ?? 0))
      yield `run ${run}: the ${event} of ${step} came after a later stage began`;
    reached.set(run, Math.max(stage, reached.get(run) ?? 0));
  }
}

function* noOverlap({ ledger }: History) {
  const current = new Map<string, string>();
  const superseded = new Set<string>();
  for (const { node, run, step } of ledger) {
    if (superseded.has(run)) yield `${node}: ${step} of run ${run} overlapped run ${current.get(node)}`;
    else if (current.get(node) !== run) {
      superseded.add(current.get(node) ?? "");
      current.set(node, run);
    }
  }
}

/** By the ledger, a run is in flight from its first entry to its last. */
function* wavesInSize({ ledger, runs, waveSize }: History) {
  const rolloutOf = new Map(runs.map(({ id, rollout }) => [id, rollout]));
  const lastEntry = new Map(ledger.map(({ run }, index) => [run, index]));
  const inFlight = new Set<string>();
  for (const [index, { run }] of ledger.entries()) {
    const rollout = rolloutOf.get(run);
    if (!rollout) continue;
    inFlight.add(run);
    const width = [...inFlight].filter((other) => rolloutOf.get(other) === rollout).length;
    if (width > waveSize) yield `rollout ${rollout} had ${width} nodes in flight`;
    if (lastEntry.get(run) === index) inFlight.delete(run);
  }
}

function* editsKept({ acknowledgedTags, tags }: History) {
  for (const { node, tag } of acknowledgedTags)
    if (!tags.get(node)?.includes(tag)) yield `${node} lost the tag ${tag}`;
}

/** No run may succeed and leave a change of the configuration that no restart has followed. */
function* refreshesKept({ ledger, runs }: History) {
  const successes = new Set(runs.filter(({ state }) => isSuccess(state)).map(({ id }) => id));
  const lastEntry = new Map(ledger.map(({ run }, index) => [run, index]));
  const owing = new Set<string>();
  for (const [index, { event, node, run, step }] of ledger.entries()) {
    if (step === "configure") owing.add(node);
    if (step === "restart" && event === "end") owing.delete(node);
    if (lastEntry.get(run) === index && successes.has(run) && owing.has(node)) {
      yield `${node}: run ${run} succeeded without the restart that was owed`;
    }
  }
}

function* converged({ versions, finalVersion }: History) {
  for (const [node, { configured, loaded }] of versions) {
    if (configured !== finalVersion || loaded !== finalVersion) {
      yield `${node} has version ${configured} and runs ${loaded}, not ${finalVersion}`;
    }
  }
}
