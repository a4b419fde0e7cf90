import { DAY } from "../../shared/protocol/duration.ts";
import { CONFIGURATIONS, type NodeRecord, NODES } from "../../shared/store/records/nodes.ts";
import { CONNECTIONS, CONTROLLERS } from "../../shared/store/records/presence.ts";
import type { RedisStore } from "../../shared/store/redis/redis-store.ts";
import { Transaction } from "../../shared/store/transaction.ts";

const ROLES = ["web", "api", "db", "cache", "batch"];

/** Nodes without agents, written straight into the store. Every 97th fails, and a few are in each other state. */
export async function addStoredNodes(store: RedisStore, size: number) {
  const transaction = new Transaction();
  for (let index = 0; index < size; index++) {
    const role = ROLES[index % ROLES.length]!;
    const name = `${role}-${String(index).padStart(5, "0")}`;
    const chef_environment = index % 8 === 0 ? "staging" : "production";
    transaction.put(CONFIGURATIONS, name, { name, chef_environment, run_list: [], normal: { tags: [role] } });
    transaction.put(NODES, name, recordOf(index, store.now()));
    if (index % 150 !== 2)
      transaction.put(CONNECTIONS, name, {
        id: name,
        controller: "simulated",
        agentVersion: "0.1.0",
        openedAt: 0,
      });
  }
  transaction.put(CONTROLLERS, "simulated", store.now() + DAY);
  await store.commit(transaction);
}

function recordOf(index: number, now: number): NodeRecord {
  const is = index % 97 === 0 ? "failing" : index % 89 === 0 ? "drifted" : "converged";
  const at = now - (index % 211 === 1 ? 3 * DAY : index * 100);
  const lock = index % 499 === 1 ? { reason: "A disk is being replaced", by: "admin", at } : undefined;
  return { queue: [], condition: { is, at }, lock };
}
