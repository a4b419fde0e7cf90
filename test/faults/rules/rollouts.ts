import type { RunView } from "../../../shared/protocol/api/runs.ts";
import type { History, RolloutRecord } from "../history.ts";
import { assignments, didConverge, groupBy, isInWave } from "./lookups.ts";

export function* onlyARolloutMovesANode(history: History) {
  for (const [node, runs] of assignments(history)) {
    for (const [at, { id, rollout, revision }] of runs.entries()) {
      if (at > 0 && rollout === null && revision !== runs[at - 1]!.revision)
        yield `run ${id} moved ${node} to another revision, outside any rollout`;
    }
    const assigned = history.contents.nodes.find(({ name }) => name === node)?.revision;
    if (assigned !== runs.at(-1)!.revision)
      yield `${node} is assigned a revision that its last run did not bring`;
  }
}

/** A rollout brings its own revision, or in a rollback the one that the node had before. */
export function* rollbacksRestoreTheEarlierRevision(history: History) {
  for (const [node, runs] of assignments(history)) {
    for (const rollout of history.rollouts) {
      const own = runs.filter((run) => run.rollout === rollout.id);
      const earlier = revisionsBefore(history, runs.slice(0, runs.indexOf(own[0]!)));
      for (const { id, revision } of own.filter((run) => run.revision !== rollout.revision)) {
        if (!rollout.rollback) yield `run ${id} brought another revision than its rollout's`;
        else if (!earlier.includes(revision))
          yield `run ${id} rolled ${node} back to a revision that it did not have before`;
      }
      const said = rollout.nodes.find(({ name }) => name === node);
      const last = own.findLast(isInWave);
      if (
        rollout.state === "rolled_back" &&
        last?.revision === rollout.revision &&
        said?.state !== "unreachable"
      )
        yield `rollout ${rollout.id} is rolled back, and left its revision on ${node}`;
    }
  }
}

/** The last one; and as a node that failed in a superseded rollout goes back further, those before such a rollout. */
function revisionsBefore({ rollouts }: History, runs: RunView[]) {
  const aborted = new Set(
    rollouts.filter(({ state }) => state === "aborted").map(({ revision }) => revision),
  );
  const sound = runs.findLastIndex(({ revision }) => !aborted.has(revision!));
  return runs.slice(Math.max(0, sound)).map(({ revision }) => revision);
}

/** What a rollout says of each node is what that node's runs say. */
export function* outcomesMatchTheRuns(history: History) {
  const runsOf = groupBy(history.runs.filter(isInWave), ({ rollout, node }) => `${rollout} ${node}`);
  for (const { id, state, revision, nodes, rollback } of history.rollouts) {
    for (const node of nodes.filter(({ name }) => !history.incompleteNodes.has(name))) {
      const converged = (runsOf.get(`${id} ${node.name}`) ?? []).filter(didConverge);
      const hasPassed = node.state === "changed" || node.state === "unchanged";
      if (hasPassed && !converged.some((run) => run.id === node.run && run.state === node.state))
        yield `rollout ${id} calls ${node.name} ${node.state}, and no run of it was`;
      if (node.rolledBack && !(rollback && converged.some((run) => run.revision !== revision)))
        yield `rollout ${id} calls ${node.name} rolled back, and no run restored it`;
      if (state === "done" && !hasPassed && node.state !== "unreachable" && !isExcused(history, id))
        yield `rollout ${id} is done, though ${node.name} is ${node.state}`;
    }
  }
}

/** `resume` leaves failed nodes as they are, and a run that is cancelled before it starts skips its node. */
function isExcused({ rollouts }: History, id: string) {
  return rollouts.some(
    (rollout) => rollout.id === id && rollout.requested.some((action) => /resume|cancel/.test(action)),
  );
}

/** After a failure no wave goes forward until an operator says so. */
export function* aFailureHalts({ rollouts }: History) {
  for (const rollout of rollouts.filter(
    ({ requested }) => !requested.some((action) => /retry|resume/.test(action)),
  )) {
    const failure = firstFailure(rollout);
    const later =
      failure && rollout.waves.find(({ number, kind }) => number > failure.wave! && kind !== "rollback");
    if (later) yield `rollout ${rollout.id} began wave ${later.number} after ${failure.name} had failed`;
  }
}

export function* rollbacksHappenWhenAsked({ rollouts }: History) {
  for (const rollout of rollouts) {
    const { id, rollback, requested, acknowledged, options, events } = rollout;
    const hasHalted = events.some((event) => event.type === "state" && event.state === "halted");
    const isAutomatic = options.autoRollback && (hasHalted || firstFailure(rollout));
    if (rollback && !isAutomatic && !requested.includes("rollback"))
      yield `rollout ${id} rolled back, which nobody asked for`;
    if (!rollback && (isAutomatic || acknowledged.includes("rollback")))
      yield `rollout ${id} did not roll back`;
  }
}

function firstFailure({ events }: RolloutRecord) {
  return events
    .flatMap((event) => (event.type === "node" ? [event.node] : []))
    .find(({ state }) => state === "failed" || state === "interrupted");
}
