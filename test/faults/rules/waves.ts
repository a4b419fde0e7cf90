import { isSuccess } from "../../../shared/protocol/run.ts";
import type { History, TraceEntry } from "../history.ts";
import { STAGES } from "../policy.ts";
import { CLOCK_SLACK_MS, entriesByRollout, groupBy, isInWave } from "./lookups.ts";

/** When a node was in flight, in places of the trace or in milliseconds. */
interface Span {
  node: string;
  from: number;
  to: number;
}

function mostAtOnce(spans: Span[]) {
  const nodesAt = (at: number) =>
    spans.filter(({ from, to }) => from <= at && at <= to).map(({ node }) => node);
  return Math.max(0, ...spans.map(({ from }) => new Set(nodesAt(from)).size));
}

/** From a run's first line to its last. A step with no end goes on for ever, unless it is known to be cut off. */
function runSpans(entries: TraceEntry[], wasCutOff: (run: string) => boolean): Span[] {
  return [...groupBy(entries, ({ run }) => run)].map(([run, own]) => {
    const from = entries.indexOf(own[0]!);
    const starts = own.filter(({ event }) => event === "start").length;
    const to = starts > own.length - starts ? Infinity : entries.indexOf(own.at(-1)!);
    return { node: own[0]!.node, from, to: wasCutOff(run) ? from : to };
  });
}

/** From a node's before hook to its after hook. With two converging runs between them, a rollback came between. */
function drainSpans(entries: TraceEntry[]): Span[] {
  return entries.flatMap(({ node, step, event }, from) => {
    if (step !== "before" || event !== "start") return [];
    const to = entries.findIndex((entry, at) => at > from && entry.node === node && entry.step === "after");
    const between = entries.slice(from, to).filter((entry) => entry.node === node && entry.step in STAGES);
    return to > from && new Set(between.map(({ run }) => run)).size === 1 ? [{ node, from, to }] : [];
  });
}

export function* wavesKeepTheirSize(history: History) {
  const entriesOf = entriesByRollout(history);
  for (const [rollout, runs] of groupBy(history.runs.filter(isInWave), (run) => run.rollout!)) {
    const entries = entriesOf(rollout);
    const wasCutOff = (id: string) =>
      runs.some((run) => run.id === id && run.steps.some(({ state }) => state === "interrupted"));
    // A node that has failed stays drained, and is no longer in flight.
    const troubled = new Set(runs.filter(({ state }) => !isSuccess(state)).map(({ node }) => node));
    const drains = drainSpans(entries).filter(
      ({ node }) => !troubled.has(node) && !history.incompleteNodes.has(node),
    );
    const reported = runs
      .filter(({ kind, startedAt, endedAt }) => kind !== "command" && startedAt && endedAt)
      .map(({ node, startedAt, endedAt }) => ({
        node,
        from: Date.parse(startedAt!),
        to: Date.parse(endedAt!) - CLOCK_SLACK_MS,
      }));
    const most = Math.max(mostAtOnce([...runSpans(entries, wasCutOff), ...drains]), mostAtOnce(reported));
    if (most > history.waveSize) yield `rollout ${rollout} had ${most} nodes in flight`;
  }
}

/** The waves that a rollout announces are within the limit, have no more nodes than it says, and run one by one. */
export function* wavesAreAsAnnounced(history: History) {
  const entriesOf = entriesByRollout(history);
  const interrupted = new Set(
    history.runs.filter(({ state }) => state === "interrupted").map(({ id }) => id),
  );
  for (const { id, waves, events } of history.rollouts) {
    const ended = events.flatMap((event) => (event.type === "node" ? [event.node] : []));
    for (const { number, size } of waves) {
      const nodes = new Set(ended.filter(({ wave }) => wave === number).map(({ name }) => name));
      if (size > history.waveSize) yield `wave ${number} of rollout ${id} has a size of ${size}`;
      if (nodes.size > size)
        yield `wave ${number} of rollout ${id} took ${nodes.size} nodes, and announced ${size}`;
    }
    const waveOf = new Map(ended.map(({ run, wave }) => [run, wave]));
    let reached = 0;
    for (const { run } of entriesOf(id).filter((entry) => !interrupted.has(entry.run))) {
      const wave = waveOf.get(run) ?? reached;
      if (wave < reached) yield `wave ${reached} of rollout ${id} began before wave ${wave} had ended`;
      reached = Math.max(reached, wave);
    }
  }
}
