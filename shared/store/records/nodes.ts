import type { Configuration, Runtime } from "../../protocol/nodes/configuration.ts";
import type { Hash } from "../../protocol/hash.ts";
import type { FinalRunState, ProbeSet, SnapshotParts } from "../../protocol/run.ts";
import { keyOf, table } from "../table.ts";

export type NodeCondition = "converged" | "drifted" | "failing";

/** Mosa's own bookkeeping for a node. It starts with the node's first connection, run or lock. */
export interface NodeRecord {
  /** The ids of the runs that have not ended, oldest first. Only the first can be active. */
  readonly line: readonly string[];
  /** The assigned revision. */
  readonly revision?: Hash;
  /** What the last plan for the assigned revision asked. */
  readonly probes?: ProbeSet;
  /** A run ended while waiting for their answers. One of them may hang, so runs start without them until the next plan. */
  readonly probesStalled?: true;
  readonly snapshot?: SnapshotParts;
  /** The last run that set out to converge it. */
  readonly lastRun?: { readonly id: string; readonly state: FinalRunState; readonly endedAt: number };
  /** What the last run or drift check found, and when. */
  readonly condition?: { readonly is: NodeCondition; readonly at: number };
  readonly lock?: { readonly reason: string; readonly by: string; readonly at: number };
}

export const BLANK_NODE: NodeRecord = { line: [] };

export interface Enrolment {
  readonly credentialHash: Hash;
  readonly at: number;
}

export interface Environment {
  /** What new nodes get: the revision of the last rollout that completed over the whole environment. */
  readonly revision?: Hash;
}

/** The names of the nodes whose configuration or lasting facts changed of late. See `LiveView`. */
export const NODE_CHANGES = keyOf("node-changes");

/** A node exists when it has a row here. */
export const CONFIGURATIONS = table<Configuration>("configurations", NODE_CHANGES);
export const RUNTIMES = table<Runtime>("runtimes");
export const NODES = table<NodeRecord>("nodes");
export const ENROLMENTS = table<Enrolment>("enrolments");
export const ENVIRONMENTS = table<Environment>("environments");
