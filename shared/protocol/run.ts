import type { Commit } from "./api/revisions.ts";
import { HOUR } from "./duration.ts";
import type { Hash } from "./hash.ts";
import type { StepState } from "./step-result.ts";

export const ACTIVE_RUN_STATES = ["queued", "observing", "evaluating", "applying"] as const;
export const FINAL_RUN_STATES = [
  "unchanged",
  "changed",
  "failed",
  "cancelled",
  "unreachable",
  "interrupted",
] as const;

export type ActiveRunState = (typeof ACTIVE_RUN_STATES)[number];
export type FinalRunState = (typeof FINAL_RUN_STATES)[number];
export type RunState = ActiveRunState | FinalRunState;

export function isFinal(state: RunState): state is FinalRunState {
  return (FINAL_RUN_STATES as readonly RunState[]).includes(state);
}

export function isSuccess(state: RunState): boolean {
  return state === "unchanged" || state === "changed";
}

/** Names one of a node's content-addressed parts. */
export type PartId = string;

export interface CommandTask {
  readonly kind: "command";
  readonly revision?: never;
  readonly allowReboot?: never;
  readonly takesBack?: never;
  readonly allowMassRemoval?: never;
  /** Names its steps, such as `health`. */
  readonly name: string;
  readonly command: string;
  readonly env: Readonly<Record<string, string>>;
  readonly timeoutMs: number;
  /** It runs this often, `pauseMs` apart. */
  readonly times: number;
  readonly pauseMs: number;
}

/** A rollback's order to take back what its rollout added to a node. */
export interface TakeBack {
  /** What the rollout's revision goes by in the ledger. */
  readonly name: string;
  /** The rollout's. */
  readonly revision: Hash;
  /** So whatever its ledger had then came from elsewhere, such as `mosa apply` or an earlier fleet. */
  readonly hadNoRevision?: true;
}

/** What a run evaluates. */
export interface PolicyTask {
  readonly takesBack?: TakeBack;
  readonly allowMassRemoval?: true;
  /** It is used in place of the node's assigned one. */
  readonly revision?: Hash;
}

/** What a run is to do. run-kinds.ts describes each kind. */
export type Task =
  | (PolicyTask & { readonly kind: "converge"; readonly allowReboot: boolean })
  | (PolicyTask & { readonly kind: "dry-run"; readonly allowReboot?: never })
  | CommandTask;

export const DEFAULT_RUN_TIMEOUT_MS = HOUR;

/** The probes that a policy asks of a node, and the secrets that it uses there. */
export interface ProbeSet {
  readonly part: PartId;
  readonly secrets: readonly string[];
  /** The policy's declarations, so that a preview can tell what a new one drops. */
  readonly managed?: PartId;
}

/** A stored snapshot. What did not change since the last one is the same part. */
export interface SnapshotParts {
  readonly takenAt: number;
  /** The revision of the run that took it, whose secrets its sealed probes were answered with. */
  readonly revision?: Hash;
  readonly facts: PartId;
  /** The facts that change all the time, and the pending refreshes. */
  readonly moment: PartId;
  readonly probes: PartId;
  readonly observations: PartId;
  /** Absent for an agent that states none. */
  readonly capabilities?: PartId;
  /** Absent for an agent that keeps none. */
  readonly ledger?: PartId;
  /** The `NodeDiffs` of the dry run that took it. */
  readonly diffs?: PartId;
  /** Steps may have run on the node since: in a run that was cut short, or after the backup that it comes from. */
  readonly isOutdated?: true;
}

/** A stored list of what is left behind. An empty one is not stored. */
export interface LeftBehindPart {
  readonly part: PartId;
  readonly count: number;
}

/** The stored `PruningInputs`, but for the task's own. */
export interface PruningParts {
  /** Lists what was left behind before the rollout that is being rolled back. */
  readonly spared?: PartId;
  /** The ledger at that time. */
  readonly earlierLedger?: PartId;
  /** The node had run no revision by then, so all of that ledger is spared. */
  readonly sparesLedger?: true;
  readonly forgotten?: PartId;
}

export interface PlannedEvaluation {
  readonly kind: "planned";
  readonly plan: PartId;
  readonly stages: number;
  readonly steps: number;
  readonly probes: ProbeSet;
  readonly parameters: PartId;
  /** The plan's large content, where the revision does not hold it already. */
  readonly blobs: readonly PartId[];
  readonly peers?: PartId;
  readonly diagnostics?: PartId;
  /** Absent in the plans of the first release, whose workers cannot verify a run. */
  readonly isVerifiable?: true;
  /** It is a dry run's, and its agent is to be asked for diffs. */
  readonly needsDiffs?: true;
  /** Its first stage changes the ledger, also if it has no steps. */
  readonly amendsLedger?: true;
  /** How many of its steps take something back. */
  readonly removals?: number;
  readonly massRemoval?: { readonly removed: number; readonly total: number };
  /** Before any step, so also what the plan removes. */
  readonly leftBehind?: LeftBehindPart;
}

/** What a worker made of one round's snapshot. */
export type Evaluation =
  | PlannedEvaluation
  | { readonly kind: "needs-probes"; readonly probes: ProbeSet }
  | {
      readonly kind: "rejected";
      readonly reason: string;
      readonly diagnostics?: PartId;
      readonly peers?: PartId;
    };

export const VERIFICATION_KINDS = ["passed", "drifted", "missed"] as const;

/** Whether the node was as declared after a run's last stage. */
export type Verification =
  | { readonly kind: "passed"; readonly leftBehind?: LeftBehindPart }
  | {
      readonly kind: "drifted";
      readonly drift: PartId;
      /** Describes the first exec among them that would have failed as a step. */
      readonly failure?: string;
      readonly leftBehind?: LeftBehindPart;
    }
  | { readonly kind: "missed"; readonly reason: string };

/** What is asked when a run is queued. */
export interface RunRequest {
  readonly id: string;
  readonly node: string;
  readonly task: Task;
  /** The token's name, or the part of Mosa that asked. */
  readonly by: string;
  readonly rollout?: string;
  readonly schedule?: string;
  /** That of its live preview, which it outlasts. Null if that has none. */
  readonly commit?: Commit | null;
  /** The run starts only while this permit exists, so one write can stop any number of waiting runs. */
  readonly permit?: string;
  /** It is one of many, so runs that were requested singly are evaluated first. */
  readonly bulk?: boolean;
  /** From its start to its deadline. */
  readonly timeoutMs: number;
}

/** Times are milliseconds by Redis's clock. */
export interface Run extends RunRequest, PruningParts {
  /** Grows with every write, so a writer that read an older record is refused. */
  readonly fence: number;
  readonly state: RunState;
  readonly environment: string;
  readonly queuedAt: number;
  readonly startedAt?: number;
  /** When it entered its present state; once that is final, when it ended. */
  readonly enteredAt: number;
  readonly spentMs: Readonly<Partial<Record<ActiveRunState, number>>>;
  readonly reason?: string;

  readonly revision?: Hash;
  /** What the node was assigned before this run started. */
  readonly previousRevision?: Hash;
  readonly configuration?: PartId;
  /** Its revision comes from a backup, or was previewed on one, and so may lack what later rollouts added. */
  readonly holdsRemovals?: true;

  /** Counts the requests to observe. */
  readonly round: number;
  readonly probes?: ProbeSet;
  readonly snapshot?: SnapshotParts;
  readonly evaluation?: Evaluation;

  /** How many stages have been reported. */
  readonly stage: number;
  readonly tally: Readonly<Partial<Record<StepState, number>>>;
  /** Taken after the last stage, and kept only until the run ends. */
  readonly finalSnapshot?: SnapshotParts;
  /** Only a run that executed something, or amended the ledger, has one. */
  readonly verification?: Verification;
  /** Why it is being cancelled, while the agent has yet to report the stage that it was sent. */
  readonly cancelling?: string;
}

export function plannedOf({ evaluation }: Run): PlannedEvaluation | undefined {
  return evaluation?.kind === "planned" ? evaluation : undefined;
}

/** What was left behind when the run last looked. */
export function leftBehindOf(run: Run): LeftBehindPart | undefined {
  const { verification } = run;
  return (verification && verification.kind !== "missed" ? verification : plannedOf(run))?.leftBehind;
}
