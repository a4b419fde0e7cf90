import { formatDuration } from "../../../../shared/protocol/duration.ts";
import { LIMITS } from "../../../../shared/protocol/limits.ts";
import { isFinal, type Run } from "../../../../shared/protocol/run.ts";
import { mapConcurrently } from "../../../../shared/support/concurrency.ts";
import { CONFIGURATIONS, NODES } from "../../../../shared/store/records/nodes.ts";
import { PERMITS } from "../../../../shared/store/records/permits.ts";
import { CONNECTIONS } from "../../../../shared/store/records/presence.ts";
import type { Member } from "../../../../shared/store/records/rollouts.ts";
import type { RunHistory } from "../../../../shared/store/run-history.ts";
import type { Store } from "../../../../shared/store/store.ts";
import type { Presence } from "../../presence/presence.ts";
import type { EnqueueResult, RunQueue } from "../../runs/run-queue.ts";
import { describeMove } from "../../runs/starting.ts";
import type { RunEnd } from "../machine/member.ts";
import { hookNodesFor, type PhaseRun, phaseRunsOf, requestFor } from "../machine/phase-runs.ts";
import type { RolloutWithMembers } from "../machine/state.ts";

export interface DispatcherDependencies {
  readonly store: Store;
  readonly runHistory: RunHistory;
  readonly runQueue: RunQueue;
  readonly presence: Presence;
  /** How long a run waits for an absent agent. */
  readonly patienceMs: number;
}

/** Bounds one dispatch, so that a failure halts a large wave before all of it is queued. */
const RUNS_PER_DISPATCH = 250;

/** A node that runs the hooks of a whole wave keeps room in its queue for others. */
const MAX_QUEUED_HOOKS = LIMITS.queuedRunsPerNode / 2;

const STOPPED = "Its rollout was stopped.";

/** Queues and cancels a rollout's runs, and finds those that have ended. It remembers only which are under way. */
export class RunDispatcher {
  readonly #deps: DispatcherDependencies;
  /** The runs last seen under way, by id. */
  readonly #watched = new Map<string, PhaseRun>();

  constructor(deps: DispatcherDependencies) {
    this.#deps = deps;
  }

  ended(run: string): void {
    this.#watched.delete(run);
  }

  /** Queues or cancels the runs that need it. With `hasMore`, it has left some for the next call. */
  async dispatch(state: RolloutWithMembers): Promise<{ ends: RunEnd[]; hasMore: boolean }> {
    const due = this.#unhandled(state);
    const ends = await mapConcurrently(due.byNode, 32, async (ofNode) => {
      const found: (RunEnd | undefined)[] = [];
      for (const phaseRun of ofNode) found.push(await this.#dispatchOne(state, phaseRun));
      return found;
    });
    return { ends: ends.flat().filter((end) => end !== undefined), hasMore: due.hasMore };
  }

  /** Makes up for lost notifications and failed writes, and ends the health checks that will give no answer. */
  async review({ rollout }: RolloutWithMembers): Promise<void> {
    const phaseRuns = [...this.#watched.values()];
    const runs = await this.#deps.runHistory.getMany([...this.#watched.keys()]);
    const checks: Run[] = [];
    for (const [index, phaseRun] of phaseRuns.entries()) {
      const run = runs[index];
      if (run === undefined || isFinal(run.state) || phaseRun.withdrawn) this.#watched.delete(phaseRun.run);
      else if (phaseRun.phase === "health") checks.push(run);
    }
    await mapConcurrently(checks, 32, (run) => this.#endIfSilent(run, rollout.options.timeoutMs));
  }

  /** Grouped by node, since runs that are queued at once on one node would only conflict with each other. */
  #unhandled({ rollout, members }: RolloutWithMembers): { byNode: PhaseRun[][]; hasMore: boolean } {
    const byNode = new Map<string, PhaseRun[]>();
    let count = 0;
    for (const [index, member] of members.entries()) {
      for (const phaseRun of phaseRunsOf(rollout, index, member)) {
        const ofNode = byNode.get(phaseRun.node) ?? [];
        if (this.#watched.get(phaseRun.run)?.withdrawn === phaseRun.withdrawn) continue;
        if (ofNode.length >= MAX_QUEUED_HOOKS && !phaseRun.withdrawn) continue;
        if (++count > RUNS_PER_DISPATCH) return { byNode: [...byNode.values()], hasMore: true };
        byNode.set(phaseRun.node, [...ofNode, phaseRun]);
      }
    }
    return { byNode: [...byNode.values()], hasMore: false };
  }

  async #dispatchOne(state: RolloutWithMembers, phaseRun: PhaseRun): Promise<RunEnd | undefined> {
    // Watched before it is read, so that a notification in between is not lost.
    this.#watched.set(phaseRun.run, phaseRun);
    const found = await this.#queueOrCancel(state, phaseRun);
    if (found !== undefined && "run" in found && !isFinal(found.run.state)) return undefined;
    this.#watched.delete(phaseRun.run);
    return found && runEndOf(phaseRun, found);
  }

  async #queueOrCancel(state: RolloutWithMembers, phaseRun: PhaseRun): Promise<EnqueueResult | undefined> {
    const run = phaseRun.withdrawn
      ? await this.#deps.runQueue.cancel(phaseRun.run, STOPPED, { onlyIfQueued: phaseRun.phase !== "health" })
      : await this.#deps.runHistory.get(phaseRun.run);
    return run ? { run } : this.#queue(state, phaseRun);
  }

  /** Undefined when it has to wait for room. */
  #queue({ rollout, members }: RolloutWithMembers, phaseRun: PhaseRun): Promise<EnqueueResult | undefined> {
    const { store, runQueue } = this.#deps;
    const isShared = hookNodesFor(rollout, phaseRun.phase) !== undefined;
    const environments = (isShared ? rollout.hookEnvironments : undefined) ?? [rollout.environment];
    return store.update(async (transaction) => {
      const [permit, configuration, hookNode] = await Promise.all([
        store.read(PERMITS, phaseRun.run),
        store.get(CONFIGURATIONS, phaseRun.node),
        isShared ? store.get(NODES, phaseRun.node) : undefined,
      ]);
      if (permit.value === undefined) return { refusal: STOPPED };
      if (hookNode && hookNode.queue.length >= MAX_QUEUED_HOOKS) return undefined;
      if (configuration && !environments.includes(configuration.chef_environment)) {
        return { refusal: describeMove(configuration) };
      }
      const request = requestFor(rollout, members[phaseRun.index] as Member, phaseRun);
      return runQueue.add(transaction, request, { alongside: () => transaction.expect(permit) });
    });
  }

  async #endIfSilent(run: Run, timeoutMs: number | undefined): Promise<void> {
    const { store, presence, runQueue } = this.#deps;
    const patienceMs = Math.min(this.#deps.patienceMs, timeoutMs ?? Infinity);
    if (run.state === "queued") {
      if (timeoutMs === undefined || store.now() < run.queuedAt + timeoutMs) return;
      const reason = `It did not start within ${formatDuration(timeoutMs)}.`;
      await runQueue.cancel(run.id, reason, { onlyIfQueued: true });
    } else if (presence.awayMs(await store.get(CONNECTIONS, run.node)) >= patienceMs) {
      await runQueue.cancel(run.id, "Its agent stopped answering.");
    }
  }
}

function runEndOf({ index, run: id }: PhaseRun, found: EnqueueResult): RunEnd | undefined {
  if ("refusal" in found)
    return { index, run: id, state: "cancelled", reached: "refused", reason: found.refusal };
  const { state, startedAt, reason, previousRevision } = found.run;
  if (!isFinal(state)) return undefined;
  const unverified = state === "changed" ? verificationFailure(found.run) : undefined;
  return {
    index,
    run: id,
    state: unverified === undefined ? state : "failed",
    reached: startedAt === undefined ? "queued" : "started",
    reason: unverified ?? reason,
    previousRevision,
  };
}

/** A change that did not last, or that may have cut the node off, must not go on to further nodes. */
function verificationFailure({ verification }: Run): string | undefined {
  if (verification?.kind === "missed") return `Its changes could not be verified. ${verification.reason}`;
  return verification?.kind === "drifted" ? verification.failure : undefined;
}
