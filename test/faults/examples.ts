import type { RunView } from "../../shared/protocol/api/runs.ts";
import type { Backup, Contents, History, Inspection, TraceEntry, RolloutRecord } from "./history.ts";
import { groupBy } from "./rules/lookups.ts";

// Builds small histories for the checker's tests. A run's node is the first letter of its id. Version N of the
// policy is revision `vN`, and pins secret N. Whatever is not given agrees with the rest.

type Fields = Record<string, unknown>;

export interface Example extends Partial<Omit<History, "trace" | "runs" | "rollouts" | "contents">> {
  trace?: TraceEntry[];
  /** By id. The runs in the trace exist without being named here. */
  runs?: Record<string, Fields>;
  /** Of the one rollout, `r`, which brings version 2. */
  rollout?: Fields;
  contents?: Partial<Contents>;
}

/** Entries such as `start a1 left`. Without the event, as in `a1 left`, the step starts and ends. */
export function trace(text: string, fields: Partial<TraceEntry> = {}) {
  return text.split(", ").flatMap((entry) => {
    const words = entry.split(" ");
    const [run, step] = words.slice(-2) as [string, string];
    const node = run[0]!;
    const { version = 2 } = fields;
    const state = { disk: `${version}/${version}`, loaded: `${version}/${version}` };
    const events = words.length === 3 ? [words[0]] : ["start", "end"];
    return events.map(
      (event) => ({ event, host: node, run, step, node, version, ...state, ...fields }) as TraceEntry,
    );
  });
}

/** A run that changes its node's configuration. */
export function change(run: string, fields?: Partial<TraceEntry>) {
  return trace(["left", "right", "configure", "restart"].map((step) => `${run} ${step}`).join(", "), fields);
}

/** A run's results, from pairs such as `left changed`. */
export function steps(text: string) {
  return text
    .split(", ")
    .map((pair) => ({ name: pair.split(" ")[0], state: pair.split(" ")[1], output: "" }));
}

export function at(seconds: number) {
  return new Date(seconds * 1000).toISOString();
}

export function inspection(fields: Partial<Inspection> = {}): Inspection {
  return { node: "a", state: "converged", revision: "v2", disk: "2/2", loaded: "2/2", ...fields };
}

/** A node as a rollout shows it. */
export function member(name: string, fields: Fields = {}) {
  return { name, state: "changed", run: `${name}1`, wave: 1, rolledBack: false, ...fields };
}

/** A backup of the history that `example({})` gives. */
export function backup(fields: Partial<Backup> = {}, restored: Partial<Contents> = {}): Backup {
  return {
    name: "backup 1",
    outcome: "finished",
    wroteFile: true,
    before: { tags: 1, secretVersion: 2, rollouts: [], endedRuns: ["a1"] },
    restored: { ...example({}).contents, ...restored },
    ...fields,
  };
}

export function example({
  trace: entries = change("a1"),
  runs: given = {},
  rollout,
  contents,
  ...rest
}: Example): History {
  const entriesOf = groupBy(entries, ({ run }) => run);
  const ids = [...new Set([...entriesOf.keys(), ...Object.keys(given)])].sort();
  const runs = ids.map((id, index) =>
    runOf(id, index, entriesOf.get(id) ?? [], { rollout: rollout ? "r" : null, ...given[id] }),
  );
  const nodes = [...groupBy(runs, ({ node }) => node)].map(([name, own]) => ({
    name,
    tags: name === "a" ? ["t"] : [],
    queue: [],
    revision: own.findLast(({ kind, startedAt }) => kind === "converge" && startedAt)?.revision ?? null,
  }));
  return {
    trace: entries,
    inspections: [inspection()],
    acceptedRuns: [],
    cancelRequests: [],
    acknowledgedTags: [{ node: "a", tag: "t" }],
    revisions: new Map([1, 2, 3].map((version) => [`v${version}`, { version, serials: [version, version] }])),
    secretVersion: 2,
    waveSize: 1,
    keepRuns: 3,
    runs,
    seenEnded: new Map(runs.filter(({ endedAt }) => endedAt).map(({ id, state }) => [id, state])),
    incompleteNodes: new Set(),
    endings: runs.length,
    rollouts: rollout ? [rolloutOf(rollout)] : [],
    schedules: [],
    contents: { runs, rollouts: [], nodes, schedules: [], secretVersion: 2, broken: [], ...contents },
    leaks: [],
    backups: [],
    deletedFromOpenRollouts: [],
    neverDeleted: [],
    ...rest,
  };
}

function runOf(id: string, index: number, entries: TraceEntry[], fields: Fields) {
  const ended = entries.filter(({ event }) => event !== "start");
  const results = ended.map(({ step, event }) => ({
    name: step,
    state: event === "end" ? "changed" : "failed",
    output: "",
  }));
  const isCommand = entries.some(({ step }) => ["before", "health", "after"].includes(step));
  const run = {
    id,
    node: id[0],
    kind: isCommand ? "command" : "converge",
    state: results.some(({ state }) => state === "failed") ? "failed" : "changed",
    by: "admin",
    revision: `v${entries[0]?.version ?? 2}`,
    schedule: null,
    reason: null,
    queuedAt: at(index * 10),
    startedAt: at(index * 10),
    endedAt: at(index * 10 + 5),
    steps: results,
    ...fields,
  };
  const tally = Object.fromEntries(
    [...groupBy(run.steps, ({ state }) => state)].map(([state, all]) => [state, all.length]),
  );
  return { tally, ...run } as unknown as RunView;
}

function rolloutOf(fields: Fields) {
  const nodes = (fields.nodes ?? []) as ReturnType<typeof member>[];
  return {
    id: "r",
    state: "done",
    revision: "v2",
    rollback: false,
    options: {},
    nodes,
    waves: [],
    events: nodes.map((node) => ({ type: "node", node })),
    drained: [],
    requested: [],
    acknowledged: [],
    ...fields,
  } as unknown as RolloutRecord;
}
