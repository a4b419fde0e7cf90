import type { Capabilities } from "./capabilities.ts";
import type { JsonObject } from "./json.ts";
import type { LedgerSummary } from "./ledger.ts";
import type { Observation, ProbeKey } from "./probe.ts";

/** What a node reports of itself. `classes` lists its flags, such as `debian_12`. */
export type Facts = JsonObject;

/** A node at one moment. */
export interface Snapshot {
  readonly facts: Facts;
  /** The pending refreshes: the `refresh_only` execs, by name, that were refreshed and have not succeeded since. */
  readonly owed: readonly string[];
  /** What the node's agent can do. Absent for one of the first release, and where there is no agent. */
  readonly capabilities?: Capabilities;
  /** Absent for an agent that keeps none. */
  readonly ledger?: LedgerSummary;
  readonly observations: ReadonlyMap<ProbeKey, Observation>;
}
