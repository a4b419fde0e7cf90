import { DEFAULT_PAGE_SIZE, type Page, timestamp } from "../../../shared/protocol/api/common.ts";
import type { NodesQuery, NodeStatus } from "../../../shared/protocol/api/nodes.ts";
import { type Configuration, tagsOf } from "../../../shared/protocol/nodes/configuration.ts";
import { parseSelector } from "../../../shared/protocol/nodes/selector.ts";
import { BLANK_NODE, type NodeRecord, NODES } from "../../../shared/store/records/nodes.ts";
import { type Connection, CONNECTIONS } from "../../../shared/store/records/presence.ts";
import { selectAmong } from "../../../shared/store/records/selection.ts";
import type { Context } from "../context.ts";
import { nodeState } from "./state.ts";

const SMALLEST_BATCH = 250;

/** A page of these configurations, which are sorted by name. Other records are read only until it is full. */
export async function listStatuses(
  context: Context,
  configurations: readonly Configuration[],
  { select = "", state, cursor = "", limit = DEFAULT_PAGE_SIZE }: NodesQuery,
): Promise<Page<NodeStatus>> {
  const selector = parseSelector(select);
  const candidates = configurations.filter(({ name }) => name > cursor);
  const batch = Math.max(limit + 1, SMALLEST_BATCH);
  const found: NodeStatus[] = [];
  for (let at = 0; at < candidates.length && found.length <= limit; at += batch) {
    const selected = await selectAmong(context.store, candidates.slice(at, at + batch), selector);
    const statuses = await readStatuses(context, selected);
    found.push(...statuses.filter((status) => state === undefined || status.state === state));
  }
  const items = found.slice(0, limit);
  return { items, next: found.length > limit ? (items.at(-1)?.name ?? null) : null };
}

export async function readStatus(context: Context, configuration: Configuration): Promise<NodeStatus> {
  return (await readStatuses(context, [configuration]))[0] as NodeStatus;
}

async function readStatuses(
  context: Context,
  configurations: readonly Configuration[],
): Promise<NodeStatus[]> {
  const names = configurations.map(({ name }) => name);
  const [records, connections] = await Promise.all([
    context.store.getMany(NODES, names),
    context.store.getMany(CONNECTIONS, names),
  ]);
  return configurations.map((configuration, at) =>
    statusOf(context, configuration, records[at] ?? BLANK_NODE, connections[at]),
  );
}

function statusOf(
  { store, presence, settings }: Context,
  configuration: Configuration,
  record: NodeRecord,
  connection: Connection | undefined,
): NodeStatus {
  const { lastRun, condition, lock } = record;
  return {
    name: configuration.name,
    environment: configuration.chef_environment,
    tags: tagsOf(configuration),
    state: nodeState(record, store.now(), settings.staleAfterMs),
    connected: presence.isConnected(connection),
    agentVersion: connection?.agentVersion ?? null,
    revision: record.revision ?? null,
    lastRun: lastRun ? { ...lastRun, endedAt: timestamp(lastRun.endedAt) } : null,
    checkedAt: condition ? timestamp(condition.at) : null,
    queue: [...record.line],
    lock: lock ? { ...lock, at: timestamp(lock.at) } : null,
  };
}
