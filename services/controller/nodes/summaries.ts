import { SECOND } from "../../../shared/protocol/duration.ts";
import { type Configuration, tagsOf } from "../../../shared/protocol/nodes/configuration.ts";
import type { NodeState } from "../../../shared/protocol/nodes/node-state.ts";
import { BLANK_NODE, CONFIGURATIONS, type NodeRecord, NODES } from "../../../shared/store/records/nodes.ts";
import { type ConnectionRecord, CONNECTIONS } from "../../../shared/store/records/presence.ts";
import { type Caller, reaches } from "../access/caller.ts";
import { nodeState } from "../nodes/state.ts";
import { visibleNodes } from "./selection.ts";
import type { StatusSources } from "./status.ts";

export interface NodeSummary {
  readonly name: string;
  readonly environment: string;
  readonly tags: readonly string[];
  readonly state: NodeState;
  readonly checkedAt: number | undefined;
  readonly revision: string | undefined;
  /** How many of its runs have not ended. */
  readonly runs: number;
  /** How many things are no longer declared, and still there. */
  readonly leftBehind: number;
  readonly isConnected: boolean;
  /** The latest, which may be closed. */
  readonly connection: ConnectionRecord | undefined;
}

// A reading is reused for a multiple of the time it took. So a small fleet's is always fresh, and a large
// one's takes a bounded share of the controller, however many scrapers and dashboards ask.
const REUSE_FACTOR = 15;
const MAX_REUSE_MS = 5 * SECOND;

/** Every node's state, read from the store, so that all controllers give the same answer. */
export class NodeSummaries {
  #latest: Promise<readonly NodeSummary[]> | undefined;
  #expiresAt = 0;

  constructor(private readonly sources: StatusSources) {}

  /** Those that a caller may see, and that a selector matches. */
  async visibleTo(caller: Caller, select = ""): Promise<NodeSummary[]> {
    const [nodes, visible] = await Promise.all([
      this.all(),
      visibleNodes(this.sources.inventory, caller, select),
    ]);
    const names = new Set(visible.map(({ name }) => name));
    return nodes.filter(({ name, environment }) => names.has(name) && reaches(caller, environment));
  }

  /** Sorted by name, with web-9 before web-10. */
  all(): Promise<readonly NodeSummary[]> {
    if (this.#latest !== undefined && performance.now() < this.#expiresAt) return this.#latest;
    const startedAt = performance.now();
    this.#expiresAt = Infinity;
    this.#latest = this.#read();
    this.#latest.then(
      () => {
        const now = performance.now();
        this.#expiresAt = now + Math.min((now - startedAt) * REUSE_FACTOR, MAX_REUSE_MS);
      },
      () => (this.#expiresAt = 0),
    );
    return this.#latest;
  }

  async #read(): Promise<NodeSummary[]> {
    const { store } = this.sources;
    const [configurations, records, connections] = await Promise.all([
      store.all(CONFIGURATIONS),
      store.all(NODES),
      store.all(CONNECTIONS),
    ]);
    return [...configurations.values()]
      .map((configuration) => ({ configuration, key: sortKey(configuration.name) }))
      .sort((a, b) => (a.key < b.key ? -1 : 1))
      .map(({ configuration }) =>
        this.#describe(configuration, records.get(configuration.name), connections.get(configuration.name)),
      );
  }

  #describe(
    configuration: Configuration,
    record: NodeRecord = BLANK_NODE,
    connection?: ConnectionRecord,
  ): NodeSummary {
    const { store, presence, staleAfterMs } = this.sources;
    return {
      name: configuration.name,
      environment: configuration.chef_environment,
      tags: tagsOf(configuration),
      state: nodeState(record, store.now(), staleAfterMs),
      checkedAt: record.condition?.at,
      revision: record.revision,
      runs: record.queue.length,
      leftBehind: record.leftBehind?.count ?? 0,
      isConnected: presence.isConnected(connection),
      connection,
    };
  }
}

function sortKey(name: string): string {
  return `${name.replace(/\d+/g, (digits) => digits.padStart(8, "0"))} ${name}`;
}
