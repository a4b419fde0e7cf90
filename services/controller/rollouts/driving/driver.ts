import { SECOND } from "../../../../shared/protocol/duration.ts";
import { CONNECTIONS } from "../../../../shared/store/records/presence.ts";
import { NOT_UNDONE, ROLLOUTS } from "../../../../shared/store/records/rollouts.ts";
import { RUNS } from "../../../../shared/store/records/runs.ts";
import { Transaction } from "../../../../shared/store/transaction.ts";
import type { Context } from "../../context.ts";
import { awaitedBy, type RolloutEvent, type Survey } from "../machine/machine.ts";
import { awaitsWave, type State } from "../machine/state.ts";
import { load, record, type Stored } from "../storage.ts";
import { Dispatcher } from "./dispatcher.ts";
import { holdLease } from "./lease.ts";
import { prepareRollback } from "./targets.ts";

/** After `moved` another turn is due; after `waiting`, not before a ring or the sweep; after `idle`, none. */
export type Turn = "moved" | "waiting" | "idle";

const REVIEW_EVERY_MS = 2 * SECOND;
const MOST_REST_MS = 200;
const NODES_PER_MS_OF_REST = 5;

/** Moves one rollout along. What it remembers is only a copy of Redis, so any driver can take over at any point. */
export class RolloutDriver {
  readonly #context: Context;
  readonly #id: string;
  readonly #dispatcher: Dispatcher;
  #stored: Stored | undefined;
  #reviewedAt = 0;
  #isBehind = false;

  constructor(context: Context, id: string) {
    this.#context = context;
    this.#id = id;
    this.#dispatcher = new Dispatcher(context);
  }

  /** Lets one turn of a large wave take in the endings of many runs. */
  get restMs(): number {
    const inFlight = this.#stored?.state.rollout.counts.active ?? 0;
    return this.#isBehind ? 0 : Math.min(MOST_REST_MS, inFlight / NODES_PER_MS_OF_REST);
  }

  runEnded(run: string): void {
    this.#dispatcher.ended(run);
  }

  async turn(): Promise<Turn> {
    const { store, presence } = this.#context;
    this.#isBehind = false;
    const row = await store.read(ROLLOUTS, this.#id);
    if (row.value === undefined || awaitedBy(row.value) === "operator") return "idle";
    if (!(await holdLease(store, this.#id, presence.id))) return "waiting";
    if (this.#stored?.row.text !== row.text) this.#stored = await load(store, row);
    const stored = this.#stored;
    if (stored === undefined) return "idle";

    const awaited = awaitedBy(row.value);
    if (awaited === "reports") return this.#followRuns(stored);
    if (awaited === "targets") return this.#beginRollback(stored);
    return this.#record(new Transaction(), stored, {
      kind: "surveyed",
      ...(await this.#survey(stored.state)),
    });
  }

  async #followRuns(stored: Stored): Promise<Turn> {
    if (performance.now() - this.#reviewedAt > REVIEW_EVERY_MS) {
      await this.#dispatcher.review(stored.state);
      this.#reviewedAt = performance.now();
    }
    const { reports, hasMore } = await this.#dispatcher.look(stored.state);
    this.#isBehind = hasMore;
    if (reports.length === 0) return hasMore ? "moved" : "waiting";
    const transaction = new Transaction();
    // Another driver may have queued after all what this one was refused.
    for (const { run, reached } of reports) {
      if (reached === "refused") transaction.expect({ table: RUNS, id: run, text: null, value: undefined });
    }
    return this.#record(transaction, stored, { kind: "reported", reports });
  }

  async #beginRollback(stored: Stored): Promise<Turn> {
    const { targets, notUndone } = await prepareRollback(this.#context, stored.state);
    const transaction = new Transaction();
    // A rollback that is taken up again no longer sees what its first go left behind.
    if (notUndone.length > 0)
      transaction.command("HSETNX", NOT_UNDONE.key, this.#id, JSON.stringify(notUndone));
    return this.#record(transaction, stored, { kind: "targeted", ...targets });
  }

  async #survey({ rollout, members }: State): Promise<Survey> {
    const { store, presence, settings } = this.#context;
    const names = members.filter((member) => awaitsWave(rollout, member)).map(({ name }) => name);
    const connections = await store.getMany(CONNECTIONS, names);
    const patienceMs = Math.min(settings.patienceMs, rollout.options.timeoutMs ?? Infinity);
    const isGone = (index: number): boolean =>
      connections[index] === undefined || presence.awayMs(connections[index]) >= patienceMs;
    return {
      connected: new Set(names.filter((_, index) => presence.isConnected(connections[index]))),
      gone: new Set(names.filter((_, index) => isGone(index))),
    };
  }

  async #record(transaction: Transaction, before: Stored, event: RolloutEvent): Promise<Turn> {
    const { store, log } = this.#context;
    const after = await record(this.#context, transaction, before, event);
    if (after === before) return "waiting";
    if (!(await store.commit(transaction))) return "moved";
    this.#stored = after;
    const { state, reason } = after.state.rollout;
    if (state !== before.state.rollout.state)
      log.info({ rollout: this.#id, state, reason }, "rollout changed state");
    return "moved";
  }
}
