import { timestamp } from "../../../shared/protocol/api/common.ts";
import type { ScheduledNode } from "../../../shared/protocol/api/schedules.ts";
import type { Configuration } from "../../../shared/protocol/nodes/configuration.ts";
import { parseSelector } from "../../../shared/protocol/nodes/selector.ts";
import type { Inventory } from "../../../shared/store/inventory.ts";
import { BLANK_NODE, ENVIRONMENTS, type NodeRecord, NODES } from "../../../shared/store/records/nodes.ts";
import { CONNECTIONS } from "../../../shared/store/records/presence.ts";
import type { Schedule } from "../../../shared/store/records/schedules.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Presence } from "../presence/presence.ts";
import { lastScheduledTime } from "./timing.ts";

export interface ScheduleSources {
  readonly store: Store;
  readonly inventory: Inventory;
  readonly presence: Presence;
}

/** The names of those candidates that a schedule covers. */
export async function coveredNames(
  inventory: Inventory,
  { environment, select = "" }: Schedule,
  candidates: readonly Configuration[],
): Promise<string[]> {
  const nodes = candidates.filter((node) => node.chef_environment === environment);
  return (await inventory.select(nodes, parseSelector(select))).map(({ name }) => name);
}

/** What was last found on each node, and when its next run is scheduled. */
export async function viewScheduledNodes(
  { store, presence }: ScheduleSources,
  schedule: Schedule,
  names: readonly string[],
): Promise<ScheduledNode[]> {
  const [records, connections, environment] = await Promise.all([
    store.getMany(NODES, names),
    store.getMany(CONNECTIONS, names),
    store.get(ENVIRONMENTS, schedule.environment),
  ]);
  return names.map((name, at) => {
    const record = records[at] ?? BLANK_NODE;
    const { condition, revision = environment?.revision } = record;
    return {
      name,
      condition: condition?.is ?? null,
      checkedAt: condition ? timestamp(condition.at) : null,
      nextAt: schedule.paused
        ? null
        : timestamp(lastScheduledTime(schedule, name, store.now()) + schedule.everyMs),
      skipped: reasonToSkip({ ...record, revision }, presence.isConnected(connections[at])),
    };
  });
}

function reasonToSkip({ lock, revision, queue }: NodeRecord, isConnected: boolean): string | null {
  if (lock) return "locked";
  if (!isConnected) return "not connected";
  if (revision === undefined) return "no assigned revision";
  return queue.length > 0 ? "busy" : null;
}
