import { formatDuration } from "../../../../shared/protocol/duration.ts";
import { LIMITS } from "../../../../shared/protocol/limits.ts";
import { isFinal, type Run } from "../../../../shared/protocol/run.ts";
import { mapConcurrently } from "../../../../shared/service/concurrency.ts";
import { CONFIGURATIONS, NODES } from "../../../../shared/store/records/nodes.ts";
import { CONNECTIONS } from "../../../../shared/store/records/presence.ts";
import type { Member } from "../../../../shared/store/records/rollouts.ts";
import { PERMITS, RUNS } from "../../../../shared/store/records/runs.ts";
import type { Context } from "../../context.ts";
import { addRun, cancelRun, movedAway, type Queued } from "../../runs/queueing.ts";
import type { Report } from "../machine/member.ts";
import { hookNodesFor, type Order, ordersOf, requestFor } from "../machine/orders.ts";
import type { State } from "../machine/state.ts";

/** Bounds one look, so that a failure halts a large wave before all of it is queued. */
const ORDERS_AT_ONCE = 250;

/** A node that runs the hooks of a whole wave keeps room in its line for others. */
const HOOKS_IN_LINE = LIMITS.queuedRunsPerNode / 2;

const STOPPED = "Its rollout was stopped.";

/** Queues and cancels a rollout's runs, and finds those that have ended. All it remembers is which need no look. */
export class Dispatcher {
  readonly #context: Context;
  /** The runs last seen under way, by id. */
  readonly #watched = new Map<string, Order>();

  constructor(context: Context) {
    this.#context = context;
  }

  ended(run: string): void {
    this.#watched.delete(run);
  }

  /** `hasMore`: another look is due at once. */
  async look(state: State): Promise<{ reports: Report[]; hasMore: boolean }> {
    const due = this.#dueOrders(state);
    const reports = await mapConcurrently(due.lanes, 32, async (lane) => {
      const found: (Report | undefined)[] = [];
      for (const order of lane) found.push(await this.#lookAt(state, order));
      return found;
    });
    return { reports: reports.flat().filter((report) => report !== undefined), hasMore: due.hasMore };
  }

  /** Makes up for lost rings and failed writes, and ends the health checks that will give no answer. */
  async review({ rollout }: State): Promise<void> {
    const orders = [...this.#watched.values()];
    const runs = await this.#context.store.getMany(RUNS, [...this.#watched.keys()]);
    const checks: Run[] = [];
    for (const [index, order] of orders.entries()) {
      const run = runs[index];
      if (run === undefined || isFinal(run.state) || order.withdrawn) this.#watched.delete(order.run);
      else if (order.phase === "health") checks.push(run);
    }
    await mapConcurrently(checks, 32, (run) => this.#endIfSilent(run, rollout.options.timeoutMs));
  }

  /** One lane for each node, since runs queued at once on one node would only race for its line. */
  #dueOrders({ rollout, members }: State): { lanes: Order[][]; hasMore: boolean } {
    const lanes = new Map<string, Order[]>();
    let count = 0;
    for (const [index, member] of members.entries()) {
      for (const order of ordersOf(rollout, index, member)) {
        const lane = lanes.get(order.node) ?? [];
        if (this.#watched.get(order.run)?.withdrawn === order.withdrawn) continue;
        if (lane.length >= HOOKS_IN_LINE && !order.withdrawn) continue;
        if (++count > ORDERS_AT_ONCE) return { lanes: [...lanes.values()], hasMore: true };
        lanes.set(order.node, [...lane, order]);
      }
    }
    return { lanes: [...lanes.values()], hasMore: false };
  }

  async #lookAt(state: State, order: Order): Promise<Report | undefined> {
    // Watched before it is read, so that a ring in between is not lost.
    this.#watched.set(order.run, order);
    const found = await this.#fulfil(state, order);
    if (found !== undefined && "run" in found && !isFinal(found.run.state)) return undefined;
    this.#watched.delete(order.run);
    return found && reportOf(order, found);
  }

  async #fulfil(state: State, order: Order): Promise<Queued | undefined> {
    const run = order.withdrawn
      ? await cancelRun(this.#context, order.run, STOPPED, { onlyIfQueued: order.phase !== "health" })
      : await this.#context.store.get(RUNS, order.run);
    return run ? { run } : this.#queue(state, order);
  }

  /** Undefined when it has to wait for room. */
  #queue({ rollout, members }: State, order: Order): Promise<Queued | undefined> {
    const { store } = this.#context;
    const isShared = hookNodesFor(rollout, order.phase) !== undefined;
    const environments = (isShared ? rollout.hookEnvironments : undefined) ?? [rollout.environment];
    return store.update(async (transaction) => {
      const [permit, configuration, host] = await Promise.all([
        store.read(PERMITS, order.run),
        store.get(CONFIGURATIONS, order.node),
        isShared ? store.get(NODES, order.node) : undefined,
      ]);
      if (permit.value === undefined) return { refusal: STOPPED };
      if (host && host.line.length >= HOOKS_IN_LINE) return undefined;
      if (configuration && !environments.includes(configuration.chef_environment)) {
        return { refusal: movedAway(configuration) };
      }
      const request = requestFor(rollout, members[order.index] as Member, order);
      return addRun(this.#context, transaction, request, { alongside: () => transaction.expect(permit) });
    });
  }

  async #endIfSilent(run: Run, timeoutMs: number | undefined): Promise<void> {
    const { store, presence, settings } = this.#context;
    const patienceMs = Math.min(settings.patienceMs, timeoutMs ?? Infinity);
    if (run.state === "queued") {
      if (timeoutMs === undefined || store.now() < run.queuedAt + timeoutMs) return;
      const reason = `It did not start within ${formatDuration(timeoutMs)}.`;
      await cancelRun(this.#context, run.id, reason, { onlyIfQueued: true });
    } else if (presence.awayMs(await store.get(CONNECTIONS, run.node)) >= patienceMs) {
      await cancelRun(this.#context, run.id, "Its agent stopped answering.");
    }
  }
}

function reportOf({ index, run: id }: Order, found: Queued): Report | undefined {
  if ("refusal" in found)
    return { index, run: id, state: "cancelled", reached: "refused", reason: found.refusal };
  const { state, startedAt, reason, previousRevision } = found.run;
  if (!isFinal(state)) return undefined;
  return {
    index,
    run: id,
    state,
    reached: startedAt === undefined ? "queued" : "started",
    reason,
    previousRevision,
  };
}
