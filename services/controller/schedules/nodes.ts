import { timestamp } from "../../../shared/protocol/api/common.ts";
import type { ScheduledNode } from "../../../shared/protocol/api/schedules.ts";
import type { Configuration } from "../../../shared/protocol/nodes/configuration.ts";
import { parseSelector } from "../../../shared/protocol/nodes/selector.ts";
import { BLANK_NODE, ENVIRONMENTS, type NodeRecord, NODES } from "../../../shared/store/records/nodes.ts";
import { CONNECTIONS } from "../../../shared/store/records/presence.ts";
import type { Schedule } from "../../../shared/store/records/schedules.ts";
import { selectAmong } from "../../../shared/store/records/selection.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Context } from "../context.ts";
import { lastTurn } from "./turns.ts";

/** The names of those candidates that a schedule covers. */
export async function coveredNames(
  store: Store,
  { environment, select = "" }: Schedule,
  candidates: readonly Configuration[],
): Promise<string[]> {
  const nodes = candidates.filter((node) => node.chef_environment === environment);
  return (await selectAmong(store, nodes, parseSelector(select))).map(({ name }) => name);
}

/** What was last found on each node, and when its next turn is. */
export async function viewScheduledNodes(
  { store, presence }: Context,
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
      nextAt: schedule.paused ? null : timestamp(lastTurn(schedule, name, store.now()) + schedule.everyMs),
      skipped: obstacle({ ...record, revision }, presence.isConnected(connections[at])),
    };
  });
}

function obstacle({ lock, revision, line }: NodeRecord, isConnected: boolean): string | null {
  if (lock) return "locked";
  if (!isConnected) return "not connected";
  if (revision === undefined) return "no assigned revision";
  return line.length > 0 ? "busy" : null;
}
