import type { RolloutEvent } from "../../services/controller/rollouts/machine/machine.ts";
import type { NodeStatus } from "../../shared/protocol/api/nodes.ts";
import type { RolloutView } from "../../shared/protocol/api/rollouts.ts";
import type { RunView } from "../../shared/protocol/api/runs.ts";
import type { ScheduleView } from "../../shared/protocol/api/schedules.ts";

/** Both are `VERSION/SERIAL`: the policy's version and the secret's serial number. */
export interface HostState {
  disk: string;
  /** What the last restart read from the disk. */
  loaded: string;
}

/** A line that a step wrote, with the state of its host at that moment. */
export interface TraceEntry extends HostState {
  event: "start" | "end" | "fail";
  /** Where it ran. */
  host: string;
  run: string;
  step: string;
  /** The node that it was planned for, or that a hook acts on. */
  node: string;
  /** That of the policy or the rollout from which it came. */
  version: number;
}

/** What Mosa said of an idle node, and what the node had at that moment. */
export interface Inspection extends HostState, Pick<NodeStatus, "state" | "revision"> {
  node: string;
}

export interface PushedRevision {
  version: number;
  /** The serial numbers that it may pin: from the last acknowledged before the push to the last sent after it. */
  serials: [number, number];
}

export interface RolloutRecord extends RolloutView {
  events: RolloutEvent[];
  /** The operator's actions, acknowledged or not. */
  requested: string[];
  acknowledged: string[];
}

/** The stored data of a server, as far as its API shows it. */
export interface Contents {
  runs: Pick<RunView, "id" | "node" | "state">[];
  rollouts: Pick<RolloutView, "id" | "state">[];
  nodes: Pick<NodeStatus, "name" | "tags" | "queue" | "revision">[];
  schedules: string[];
  secretVersion: number;
  /** What is referred to and cannot be used, such as a run that does not replay. */
  broken: string[];
}

export interface Backup {
  name: string;
  outcome: "finished" | "failed" | "killed";
  /** Whether the file differs from what the backup before it left. */
  wroteFile: boolean;
  /** What had been acknowledged, or seen, when it began. */
  before: { tags: number; secretVersion: number; rollouts: string[]; endedRuns: string[] };
  /** Of a server that was restored from the file that it wrote. */
  restored?: Contents;
  restoreError?: string;
}

export interface PrivateRedisRecord {
  /** Each distinct set of Redis processes that was seen in the data directory at one time. */
  processes: number[][];
  /** Those still there after the server's last, orderly stop. */
  leftBehind: number[];
  /** Each distinct content of the data directory's admin token, hashed. */
  adminTokens: string[];
}

/** What the hosts recorded, what the operator did, and what Mosa reported. */
export interface History {
  trace: TraceEntry[];
  inspections: Inspection[];

  acceptedRuns: string[];
  cancelRequests: string[];
  /** In the order of their acknowledgement. */
  acknowledgedTags: { node: string; tag: string }[];
  revisions: Map<string, PushedRevision>;
  /** The version of the secret that the server last acknowledged. */
  secretVersion: number;
  waveSize: number;
  keepRuns: number;

  /** Every run that was seen, as it was last seen. Retention has deleted some of them since. */
  runs: RunView[];
  /** The first final state that each run was seen in. */
  seenEnded: Map<string, string>;
  /** Nodes on which retention may have deleted a run before it was seen. */
  incompleteNodes: Set<string>;
  /** The server's own count of runs that ended. */
  endings: number;
  rollouts: RolloutRecord[];
  schedules: ScheduleView[];
  /** What the server holds at the end. */
  contents: Contents;

  /** Where a secret's value was found. */
  leaks: string[];
  backups: Backup[];
  /** Runs that were deleted while their rollout was open. */
  deletedFromOpenRollouts: string[];
  /** Runs and revisions that nothing needs, and that retention did not delete, however long it was given. */
  neverDeleted: string[];
  privateRedis?: PrivateRedisRecord;
  /** That of the last rollout, where one was made after the faults. */
  finalVersion?: number;
}
