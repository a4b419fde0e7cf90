import type { PreviewView } from "../../protocol/api/previews.ts";
import type {
  NotUndone,
  RolloutCounts,
  RolloutOptions,
  RolloutPhase,
  RolloutState,
  RolloutSummary,
  WaveKind,
} from "../../protocol/api/rollouts.ts";
import type { Hash } from "../../protocol/hash.ts";
import type { FinalRunState } from "../../protocol/run.ts";
import { keyOf, type Table, table } from "../table.ts";

export interface Wave {
  readonly number: number;
  readonly kind: WaveKind;
  readonly size: number;
}

/** The options' shares, as numbers of nodes. */
export interface Sizes {
  readonly canaries: number;
  readonly canariesAtOnce: number;
  readonly batch: number;
  readonly failures: number;
}

/** Stays small whatever the fleet's size. Its members are written only together with it. */
export interface Rollout {
  readonly id: string;
  /** Grows with every write, so a controller that read an older record is refused. */
  readonly fence: number;
  readonly state: RolloutState;
  readonly reason?: string;
  /** A rollback lets the nodes in flight finish before it finds out which nodes to restore. */
  readonly rollback?: "settling" | "restoring";
  readonly revision: Hash;
  readonly environment: string;
  /** Present when it covers its whole environment: the revision that the environment had before. */
  readonly replaces?: { readonly revision?: Hash };
  readonly by: string;
  readonly options: RolloutOptions;
  readonly sizes: Sizes;
  /** Where the hooks run, unless on each node itself. */
  readonly hookNodes?: readonly string[];
  /** The environments of those nodes at the start. Only who reaches them all may set the rollout going. */
  readonly hookEnvironments?: readonly string[];
  readonly wave?: Wave;
  readonly counts: RolloutCounts;
  /** Those that a rollback would need. */
  readonly earlierRevisions: readonly Hash[];
  readonly startedAt: number;
  readonly updatedAt: number;
}

export interface Result {
  /** `missed`: the node was away, locked or deleted, which is no failure. */
  readonly verdict: "passed" | "failed" | "missed";
  readonly state: FinalRunState;
  readonly run?: string;
  /** An operator went on in spite of this failure. */
  readonly excused?: true;
}

export interface Work {
  readonly phase: RolloutPhase;
  /** The phase has one run, or one on each hook node. These are the places of those that have not ended. */
  readonly waiting: readonly number[];
  /** The rollout has stopped, and wants the phase's runs no longer. */
  readonly withdrawn?: true;
}

/** A node's part in a rollout. It is pending while it has neither work nor a result. */
export interface Member {
  readonly name: string;
  /** Equal where the preview found the same declarations to change, and absent where it found none. */
  readonly signature?: string;
  /** What it may share with others, for each of the `maxPer` caps. */
  readonly shares?: readonly (readonly string[])[];
  /** The revision that it had before. */
  readonly earlier?: Hash;
  /** It failed in a rollout that this one superseded, so a rollback goes to what it had before that one. */
  readonly ailing?: { readonly lastGood?: Hash };

  /** Counts the waves that it has been in. */
  readonly attempt: number;
  readonly wave?: Wave;
  readonly work?: Work;
  readonly result?: Result;
  /** What went wrong on it. A rollback leaves this, since it explains the rollback. */
  readonly trouble?: { readonly reason: string; readonly run?: string };

  /** The rollout's revision has been assigned to it. */
  readonly touched?: true;
  /** The revision had something to do on it. */
  readonly exercised?: true;
  /** The `after` hook is owed. Only `surely` spares it the `before` hook in a later wave. */
  readonly drained?: "surely" | "perhaps";
  readonly retrying?: true;
  readonly rollback?: "due" | "done";
}

export const ROLLOUTS = table<Rollout>("rollouts");

/** By place in the rollout, counted from 0. */
export function membersOf(rollout: string): Table<Member> {
  return table(`rollout-members:${rollout}`);
}

/** The rollouts that are running, paused or halted, or still have nodes in flight. */
export const LIVE_ROLLOUTS_KEY = keyOf("live-rollouts");

/** By environment, counts the rollouts that took nodes, so that two cannot take the same ones at once. */
export const ROLLOUT_TURNS = table<number>("rollout-turns");

/** Who drives a rollout for now. It only saves work: the fence keeps two drivers from doing harm. */
export const ROLLOUT_LEASES = table<{ readonly holder: string; readonly until: number }>("rollout-leases");

export const ROLLOUT_PREVIEWS = table<PreviewView>("rollout-previews");
export const NOT_UNDONE = table<NotUndone[]>("rollout-not-undone");

export function rolloutEventsKey(rollout: string): string {
  return keyOf(`rollout-events:${rollout}`);
}

/** A revision that went out while a node was away or locked. */
export interface CatchUp {
  readonly rollout: string;
  /** The rollout's, as it completed: it can complete again after a retry or a rollback. */
  readonly fence: number;
  readonly environment: string;
  readonly revision: Hash;
  /** What the node had then. Once it has another, something newer has reached it. */
  readonly from?: Hash;
  /** Counts the runs that were queued for it. */
  readonly attempt: number;
}

/** By node. */
export const CATCH_UPS = table<CatchUp>("catch-ups");

/** What the webhook has yet to be told. */
export interface Notice {
  readonly rollout: RolloutSummary;
  readonly at: number;
  readonly attempts: number;
  readonly dueAt: number;
}

export const NOTICES = table<Notice>("rollout-notices");
