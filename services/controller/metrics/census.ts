import { type Configuration, tagsOf } from "../../../shared/protocol/nodes/configuration.ts";
import { SECOND } from "../../../shared/protocol/duration.ts";
import type { NodeState } from "../../../shared/protocol/nodes/node-state.ts";
import { BLANK_NODE, CONFIGURATIONS, type NodeRecord, NODES } from "../../../shared/store/records/nodes.ts";
import { type Connection, CONNECTIONS } from "../../../shared/store/records/presence.ts";
import type { Store } from "../../../shared/store/store.ts";
import { nodeState } from "../nodes/state.ts";
import type { Presence } from "../presence.ts";

export interface CountedNode {
  readonly name: string;
  readonly environment: string;
  readonly tags: readonly string[];
  readonly state: NodeState;
  readonly checkedAt: number | undefined;
  readonly revision: string | undefined;
  /** How many of its runs have not ended. */
  readonly runs: number;
  readonly isConnected: boolean;
  /** The latest, which may be closed. */
  readonly connection: Connection | undefined;
}

// A count is reused for a multiple of the time it took. So a small fleet's is always fresh, and a large
// one's takes a bounded share of the controller, however many scrapers and dashboards ask.
const REUSE_FACTOR = 15;
const MAX_REUSE_MS = 5 * SECOND;

/** Every node's state, read from Redis, so that all controllers give the same answer. */
export class Census {
  #latest: Promise<readonly CountedNode[]> | undefined;
  #expiresAt = 0;

  constructor(
    private readonly store: Store,
    private readonly presence: Presence,
    private readonly staleAfterMs: number,
  ) {}

  /** Sorted by name, with web-9 before web-10. */
  nodes(): Promise<readonly CountedNode[]> {
    if (this.#latest !== undefined && performance.now() < this.#expiresAt) return this.#latest;
    const startedAt = performance.now();
    this.#expiresAt = Infinity;
    this.#latest = this.#count();
    this.#latest.then(
      () => {
        const now = performance.now();
        this.#expiresAt = now + Math.min((now - startedAt) * REUSE_FACTOR, MAX_REUSE_MS);
      },
      () => (this.#expiresAt = 0),
    );
    return this.#latest;
  }

  async #count(): Promise<CountedNode[]> {
    const [configurations, records, connections] = await Promise.all([
      this.store.all(CONFIGURATIONS),
      this.store.all(NODES),
      this.store.all(CONNECTIONS),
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
    connection?: Connection,
  ): CountedNode {
    return {
      name: configuration.name,
      environment: configuration.chef_environment,
      tags: tagsOf(configuration),
      state: nodeState(record, this.store.now(), this.staleAfterMs),
      checkedAt: record.condition?.at,
      revision: record.revision,
      runs: record.line.length,
      isConnected: this.presence.isConnected(connection),
      connection,
    };
  }
}

function sortKey(name: string): string {
  return `${name.replace(/\d+/g, (digits) => digits.padStart(8, "0"))} ${name}`;
}
