import type { Hash } from "../../protocol/hash.ts";
import type { Configuration, Runtime } from "../../protocol/nodes/configuration.ts";
import type { NodeCondition } from "../../protocol/nodes/node-state.ts";
import type { FinalRunState, LeftBehindPart, PartId, ProbeSet, SnapshotParts } from "../../protocol/run.ts";
import { keyOf, table, tableWithStoredNames } from "../table.ts";

/** A change of a node's assigned revision. */
export interface Move {
  readonly from: Hash;
  /** The declarations of the last plan before it. */
  readonly managed?: PartId;
  /** The node's ledger as it left. */
  readonly ledger?: PartId;
  readonly rollout?: string;
  /** A run of the new revision has succeeded. */
  readonly succeeded?: true;
}

/** How a node stood when it moved, other than by a rollback that takes things back. */
export interface Departure {
  readonly from?: Hash;
  readonly to: Hash;
  /** Its agent kept a ledger, which therefore has all that was done since. */
  readonly keptLedger: boolean;
  readonly ledger?: PartId;
  readonly leftBehind?: PartId;
}

/** Mosa's own bookkeeping for a node. It starts with the node's first connection, run or lock. */
export interface NodeRecord {
  /** The ids of the runs that have not ended, oldest first. Only the first can be active. */
  readonly queue: readonly string[];
  /** The assigned revision. */
  readonly revision?: Hash;
  /** Newest first. Read them with `unsettledMoves`. */
  readonly moves?: readonly Move[];
  /** The last few, newest first. */
  readonly departures?: readonly Departure[];
  /** The record comes from a backup, and no run has converged the node since. With the time of its first snapshot since. */
  readonly restored?: { readonly observedAt?: number };
  /** The first that it showed once it had a revision, and so from before that was applied. */
  readonly firstLedger?: PartId;
  /** What the last run or drift check found, less what has been forgotten since. */
  readonly leftBehind?: LeftBehindPart;
  /** The `Forgetting`s that its agent has yet to be sent. */
  readonly forgotten?: PartId;
  /** The probes of the last plan for the assigned revision. */
  readonly probes?: ProbeSet;
  /** A run ended while it waited for those probes. One may hang, so runs start without them until the next plan. */
  readonly probesStalled?: true;
  readonly snapshot?: SnapshotParts;
  /** Its last converging run that was not cancelled. */
  readonly lastRun?: { readonly id: string; readonly state: FinalRunState; readonly endedAt: number };
  /** What the last run or drift check found, and when. It is outdated if a run's changes were never verified. */
  readonly condition?: { readonly is: NodeCondition; readonly at: number; readonly isOutdated?: true };
  readonly lock?: { readonly reason: string; readonly by: string; readonly at: number };
}

export const BLANK_NODE: NodeRecord = { queue: [] };

export interface Enrolment {
  readonly credentialHash: Hash;
  readonly at: number;
}

export interface EnvironmentRecord {
  /** What new nodes get: the revision of the last rollout that completed over the whole environment. */
  readonly revision?: Hash;
}

/** The names of the nodes whose configuration or stable facts changed recently. See `LiveView`. */
export const NODE_CHANGES = keyOf("node-changes");

/** A node exists when it has a row here. */
export const CONFIGURATIONS = table<Configuration>("configurations", NODE_CHANGES);
export const RUNTIMES = table<Runtime>("runtimes");
export const NODES = tableWithStoredNames<NodeRecord>("nodes", { queue: "line" });
export const ENROLMENTS = table<Enrolment>("enrolments");
export const ENVIRONMENTS = table<EnvironmentRecord>("environments");

/** The configuration as a node's own Chef client last read or saved it. */
export const CHEF_COPIES = table<Configuration>("chef-copies");
