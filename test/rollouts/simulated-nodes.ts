import { blankConfiguration } from "../../shared/protocol/nodes/configuration.ts";
import { mapConcurrently } from "../../shared/support/concurrency.ts";
import { pause } from "../../shared/support/repeat.ts";
import { CONFIGURATIONS, NODES } from "../../shared/store/records/nodes.ts";
import { CONNECTIONS, CONTROLLERS } from "../../shared/store/records/presence.ts";
import { RUNS } from "../../shared/store/redis/run-keys.ts";
import { Transaction } from "../../shared/store/transaction.ts";
import { clearDue } from "../../shared/store/due-set.ts";
import { busyNodes } from "../support/due-set.ts";
import type { Fleet } from "../support/fleet.ts";

/** Connected nodes without agents. Their runs are ended straight in the store, so the controller only drives the rollout. */
export class SimulatedNodes {
  longestQueue = 0;

  private constructor(private readonly fleet: Fleet) {}

  static async add(fleet: Fleet, names: string[]) {
    const [controller] = await fleet.store.redis.hkeys(CONTROLLERS.key);
    const transaction = new Transaction();
    for (const name of names) {
      const connection = {
        id: name,
        controller: controller!,
        agentVersion: "test",
        openedAt: fleet.store.now(),
      };
      transaction.put(CONFIGURATIONS, name, blankConfiguration(name)).put(CONNECTIONS, name, connection);
    }
    await fleet.store.commit(transaction);
    return new SimulatedNodes(fleet);
  }

  /** Ends every run as `changed` until the promise settles. */
  async serveUntil<T>(ending: Promise<T>) {
    const over = new AbortController();
    const result = ending.finally(() => over.abort());
    while (!over.signal.aborted) {
      const busy = await busyNodes(this.fleet.store);
      await mapConcurrently(busy, 16, (node) => this.#endRun(node));
      if (busy.length === 0) await pause(10);
    }
    return result;
  }

  #endRun(name: string) {
    const { store, liveRuns } = this.fleet.database;
    return store.update(async (transaction) => {
      const head = await liveRuns.head(name);
      if (head === undefined) return;
      const { run, node } = head;
      this.longestQueue = Math.max(this.longestQueue, node.queue.length);
      transaction
        .put(RUNS, run.id, { ...run, state: "changed", startedAt: store.now() })
        .expect(head.rows.node)
        .put(NODES, name, { ...node, queue: node.queue.slice(1) })
        .notify("run", run.id)
        .notify("rollout", run.rollout!);
      if (node.queue.length === 1) clearDue(transaction, "queue", name);
    });
  }
}

export function numbered(count: number) {
  return Array.from({ length: count }, (_, index) => `node-${String(index).padStart(5, "0")}`);
}
