import { DEFAULT_PAGE_SIZE, type Page, timestamp } from "../../../shared/protocol/api/common.ts";
import type { NodesQuery, NodeStatus, NodeDetails } from "../../../shared/protocol/api/nodes.ts";
import { type Configuration, tagsOf } from "../../../shared/protocol/nodes/configuration.ts";
import { parseSelector } from "../../../shared/protocol/nodes/selector.ts";
import type { ContentStore } from "../../../shared/store/content.ts";
import type { Inventory } from "../../../shared/store/inventory.ts";
import { BLANK_NODE, type NodeRecord, NODES } from "../../../shared/store/records/nodes.ts";
import { type ConnectionRecord, CONNECTIONS } from "../../../shared/store/records/presence.ts";
import { readLedger, readLeftBehind } from "../../../shared/store/records/pruning.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Presence } from "../presence/presence.ts";
import { nodeState } from "./state.ts";

export interface StatusSources {
  readonly store: Store;
  readonly inventory: Inventory;
  readonly presence: Presence;
  /** How long what a run or a drift check found counts as current. */
  readonly staleAfterMs: number;
}

const MIN_BATCH = 250;

/** A page of these configurations, which are sorted by name. Other records are read only until it is full. */
export async function listStatuses(
  sources: StatusSources,
  configurations: readonly Configuration[],
  { select = "", state, cursor = "", limit = DEFAULT_PAGE_SIZE }: NodesQuery,
): Promise<Page<NodeStatus>> {
  const selector = parseSelector(select);
  const candidates = configurations.filter(({ name }) => name > cursor);
  const batch = Math.max(limit + 1, MIN_BATCH);
  const found: NodeStatus[] = [];
  for (let at = 0; at < candidates.length && found.length <= limit; at += batch) {
    const selected = await sources.inventory.select(candidates.slice(at, at + batch), selector);
    const statuses = await readStatuses(sources, selected);
    found.push(...statuses.filter((status) => state === undefined || status.state === state));
  }
  const items = found.slice(0, limit);
  return { items, next: found.length > limit ? (items.at(-1)?.name ?? null) : null };
}

export async function readStatus(sources: StatusSources, configuration: Configuration): Promise<NodeStatus> {
  return (await readStatuses(sources, [configuration]))[0] as NodeStatus;
}

export async function viewNode(
  sources: StatusSources & { readonly content: ContentStore },
  configuration: Configuration,
): Promise<NodeDetails> {
  const { store, content } = sources;
  const { name } = configuration;
  const [record = BLANK_NODE, connection] = await Promise.all([
    store.get(NODES, name),
    store.get(CONNECTIONS, name),
  ]);
  const [leftBehind, { lost = null }] = await Promise.all([
    readLeftBehind(content, name, record.leftBehind?.part),
    readLedger(content, name, record.snapshot?.ledger),
  ]);
  return { ...statusOf(sources, configuration, record, connection), leftBehind, lostLedger: lost };
}

async function readStatuses(
  sources: StatusSources,
  configurations: readonly Configuration[],
): Promise<NodeStatus[]> {
  const names = configurations.map(({ name }) => name);
  const [records, connections] = await Promise.all([
    sources.store.getMany(NODES, names),
    sources.store.getMany(CONNECTIONS, names),
  ]);
  return configurations.map((configuration, at) =>
    statusOf(sources, configuration, records[at] ?? BLANK_NODE, connections[at]),
  );
}

function statusOf(
  { store, presence, staleAfterMs }: StatusSources,
  configuration: Configuration,
  record: NodeRecord,
  connection: ConnectionRecord | undefined,
): NodeStatus {
  const { lastRun, condition, lock } = record;
  return {
    name: configuration.name,
    environment: configuration.chef_environment,
    tags: tagsOf(configuration),
    state: nodeState(record, store.now(), staleAfterMs),
    connected: presence.isConnected(connection),
    agentVersion: connection?.agentVersion ?? null,
    revision: record.revision ?? null,
    lastRun: lastRun ? { ...lastRun, endedAt: timestamp(lastRun.endedAt) } : null,
    checkedAt: condition ? timestamp(condition.at) : null,
    queue: [...record.queue],
    lock: lock ? { ...lock, at: timestamp(lock.at) } : null,
    leftBehindCount: record.leftBehind?.count ?? 0,
  };
}
