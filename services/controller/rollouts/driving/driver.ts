import { SECOND } from "../../../../shared/protocol/duration.ts";
import type { Log } from "../../../../shared/support/log.ts";
import type { LiveRuns } from "../../../../shared/store/live-runs.ts";
import { CONNECTIONS } from "../../../../shared/store/records/presence.ts";
import { ROLLBACK_PREVIEWS, ROLLOUTS } from "../../../../shared/store/records/rollouts.ts";
import { Transaction } from "../../../../shared/store/transaction.ts";
import type { PollResult } from "../../background/poll-result.ts";
import type { Previews } from "../../previews/previews.ts";
import { type Availability, awaitedBy, type RolloutEvent } from "../machine/machine.ts";
import { isPending, isSettled, type RolloutWithMembers } from "../machine/state.ts";
import { putExpectedNotUndone } from "../not-undone.ts";
import { type LoadedRollout, loadRollout, type RolloutStores, transitionRollout } from "../transition.ts";
import { type DispatcherDependencies, RunDispatcher } from "./dispatcher.ts";
import { holdLease } from "./lease.ts";
import { prepareRollback } from "./targets.ts";

export interface RolloutDriverDependencies extends RolloutStores, DispatcherDependencies {
  readonly liveRuns: LiveRuns;
  readonly previews: Previews;
  readonly log: Log;
}

const REVIEW_EVERY_MS = 2 * SECOND;
const MAX_DELAY_MS = 200;
const NODES_PER_MS_OF_DELAY = 5;

/** Moves one rollout along. What it remembers is only a copy of the store, so any driver can take over at any point. */
export class RolloutDriver {
  readonly #deps: RolloutDriverDependencies;
  readonly #id: string;
  readonly #dispatcher: RunDispatcher;
  #loaded: LoadedRollout | undefined;
  #reviewedAt = 0;
  #hasBacklog = false;

  constructor(deps: RolloutDriverDependencies, id: string) {
    this.#deps = deps;
    this.#id = id;
    this.#dispatcher = new RunDispatcher(deps);
  }

  /** How long to wait between polls, so that in a large wave one write records the ends of many runs. */
  get delayMs(): number {
    const inFlight = this.#loaded?.state.rollout.counts.active ?? 0;
    return this.#hasBacklog ? 0 : Math.min(MAX_DELAY_MS, inFlight / NODES_PER_MS_OF_DELAY);
  }

  runEnded(run: string): void {
    this.#dispatcher.ended(run);
  }

  /** Does the next thing that the rollout waits for. It is `idle` also while another controller holds the lease. */
  async poll(): Promise<PollResult> {
    const { store, presence } = this.#deps;
    this.#hasBacklog = false;
    const row = await store.read(ROLLOUTS, this.#id);
    if (row.value === undefined || isSettled(row.value)) return "idle";
    if (!(await holdLease(store, this.#id, presence.id))) return "idle";
    if (this.#loaded?.row.text !== row.text) this.#loaded = await loadRollout(this.#deps, this.#id);
    const loaded = this.#loaded;
    if (loaded === undefined) return "idle";

    switch (awaitedBy(loaded.state.rollout)) {
      case "runs":
        return this.#followRuns(loaded);
      case "targets":
        return this.#beginRollback(loaded);
      case "availability":
        return this.#commit(new Transaction(), loaded, {
          kind: "availability",
          ...(await this.#availability(loaded.state)),
        });
      case "operator":
        return "idle";
    }
  }

  async #followRuns(loaded: LoadedRollout): Promise<PollResult> {
    if (performance.now() - this.#reviewedAt > REVIEW_EVERY_MS) {
      await this.#dispatcher.review(loaded.state);
      this.#reviewedAt = performance.now();
    }
    const { ends, hasMore } = await this.#dispatcher.dispatch(loaded.state);
    this.#hasBacklog = hasMore;
    if (ends.length === 0) return hasMore ? "progressed" : "waiting";
    const transaction = new Transaction();
    // Another driver may have queued a run that was refused to this one.
    for (const { run, reached } of ends) {
      if (reached === "refused") this.#deps.liveRuns.expectAbsent(transaction, run);
    }
    return this.#commit(transaction, loaded, { kind: "runs-ended", ends });
  }

  async #beginRollback(loaded: LoadedRollout): Promise<PollResult> {
    const { targets, preview, notUndone } = await prepareRollback(this.#deps, loaded.state);
    const transaction = new Transaction().put(ROLLBACK_PREVIEWS, this.#id, preview);
    await putExpectedNotUndone(this.#deps.store, transaction, this.#id, targets, notUndone);
    return this.#commit(transaction, loaded, { kind: "targets", ...targets });
  }

  async #availability({ rollout, members }: RolloutWithMembers): Promise<Availability> {
    const { store, presence } = this.#deps;
    const names = members.filter((member) => isPending(rollout, member)).map(({ name }) => name);
    const connections = await store.getMany(CONNECTIONS, names);
    const patienceMs = Math.min(this.#deps.patienceMs, rollout.options.timeoutMs ?? Infinity);
    const isGone = (index: number): boolean =>
      connections[index] === undefined || presence.awayMs(connections[index]) >= patienceMs;
    return {
      connected: new Set(names.filter((_, index) => presence.isConnected(connections[index]))),
      gone: new Set(names.filter((_, index) => isGone(index))),
    };
  }

  async #commit(transaction: Transaction, before: LoadedRollout, event: RolloutEvent): Promise<PollResult> {
    const { store, log } = this.#deps;
    const after = await transitionRollout(this.#deps, transaction, before, event);
    if (after === before) return "waiting";
    if (!(await store.commit(transaction))) return "progressed";
    this.#loaded = after;
    const { state, reason } = after.state.rollout;
    if (state !== before.state.rollout.state)
      log.info({ rollout: this.#id, state, reason }, "rollout changed state");
    return "progressed";
  }
}
