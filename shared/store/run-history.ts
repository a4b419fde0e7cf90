import type { Page } from "../protocol/api/common.ts";
import type { FinalRunState, Run, Task } from "../protocol/run.ts";
import type { StepResult } from "../protocol/step-result.ts";
import type { Transaction } from "./transaction.ts";

export interface RunQuery {
  readonly node?: string;
  readonly limit?: number;
  readonly cursor?: string;
}

/** A node's runs, newest first. */
export interface NodeRuns {
  readonly own: readonly Run[];
  /** Those of an earlier node of the same name, which was deleted. */
  readonly orphans: readonly Run[];
}

/** Every run that retention has not deleted, the live ones included. */
export interface RunHistory {
  get(id: string): Promise<Run | undefined>;
  getMany(ids: readonly string[]): Promise<(Run | undefined)[]>;
  each(visit: (run: Run) => void): Promise<void>;
  /** Newest first. A filter that matches little gives a short page and a cursor, and not a long wait. */
  list(query: RunQuery, isWanted: (run: Run) => boolean): Promise<Page<Run>>;
  /** The results of each stage that has been reported. */
  results(id: string): Promise<StepResult[][]>;
  /** How many runs have ever ended, deleted ones included. */
  totals(): Promise<(kind: Task["kind"], state: FinalRunState) => number>;

  /** Makes orphans of a node's runs, so that a new node of the same name does not list them. */
  orphan(transaction: Transaction, node: string): Promise<void>;
  /** The transaction then commits only if no more of them have become orphans. */
  ofNode(transaction: Transaction, node: string): Promise<NodeRuns>;
  delete(transaction: Transaction, run: Run): void;
  /** For when the last of a node's orphans is deleted. */
  clearOrphans(transaction: Transaction, node: string): void;
}
