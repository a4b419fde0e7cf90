import { blankConfiguration } from "../../shared/protocol/nodes/configuration.ts";
import { mapConcurrently } from "../../shared/service/concurrency.ts";
import { pause } from "../../shared/service/repeat.ts";
import { CONFIGURATIONS, NODES } from "../../shared/store/records/nodes.ts";
import { CONNECTIONS, CONTROLLERS } from "../../shared/store/records/presence.ts";
import { BUSY_NODES, RUNS } from "../../shared/store/records/runs.ts";
import { Transaction } from "../../shared/store/transaction.ts";
import { readHead } from "../../services/controller/runs/line.ts";
import type { Fleet } from "../support/fleet.ts";

/** Connected nodes without agents. Their runs are ended straight in the store, so the controller only steers. */
export class Crowd {
  longestLine = 0;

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
    return new Crowd(fleet);
  }

  /** Ends every run as `changed` until the promise settles. */
  async serveUntil<T>(ending: Promise<T>) {
    const over = new AbortController();
    const result = ending.finally(() => over.abort());
    while (!over.signal.aborted) {
      const busy = await this.fleet.store.redis.zrange(BUSY_NODES, "0", "99");
      await mapConcurrently(busy, 16, (node) => this.#endRun(node));
      if (busy.length === 0) await pause(10);
    }
    return result;
  }

  #endRun(name: string) {
    const { store } = this.fleet;
    return store.update(async (transaction) => {
      const head = await readHead(store, name);
      if (head === undefined) return;
      const { run, node } = head;
      this.longestLine = Math.max(this.longestLine, node.line.length);
      transaction
        .put(RUNS, run.id, { ...run, state: "changed", startedAt: store.now() })
        .expect(head.rows.node)
        .put(NODES, name, { ...node, line: node.line.slice(1) })
        .ring("run", run.id)
        .ring("rollout", run.rollout!);
      if (node.line.length === 1) transaction.command("ZREM", BUSY_NODES, name);
    });
  }
}

export function numbered(count: number) {
  return Array.from({ length: count }, (_, index) => `node-${String(index).padStart(5, "0")}`);
}
