import type { Run } from "../../../shared/protocol/run.ts";
import type { Log } from "../../../shared/support/log.ts";
import type { Jobs } from "../../../shared/store/jobs.ts";
import type { RunHistory } from "../../../shared/store/run-history.ts";
import type { NodeWriter } from "../nodes/records.ts";
import type { RunStores } from "../runs/transition.ts";
import type { SecretStores } from "../secrets/editing.ts";
import type { FloodControl } from "./flood-control.ts";

/** What the connection to an agent, and the driver of its node's runs, work with. */
export interface AgentDependencies extends RunStores, SecretStores, NodeWriter {
  readonly runHistory: RunHistory;
  readonly jobs: Jobs;
  readonly floodControl: FloodControl;
  readonly controllerId: string;
  readonly heartbeatMs: number;
  readonly log: Log;
  /** Called once a node's connection is stored, before it is sent anything. */
  onConnected(node: string): Promise<void>;
  /** Called for each run that this controller's drivers end. */
  onRunEnded(run: Run): void;
}
