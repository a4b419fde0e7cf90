import type { Evaluation, Run, Verification } from "../protocol/run.ts";
import type { StepResult } from "../protocol/step-result.ts";
import type { NodeRecord } from "./records/nodes.ts";
import type { Row } from "./table.ts";
import type { Transaction } from "./transaction.ts";

export interface RunWithNode {
  readonly run: Run;
  readonly node: NodeRecord;
}

/** A run and its node as they were read. A transition writes them together, or not at all. */
export interface LoadedRun extends RunWithNode {
  readonly rows: { readonly run: Row<Run>; readonly node: Row<NodeRecord> };
}

export type Proposal = { readonly evaluation: Evaluation } | { readonly verification: Verification };

export interface OutputChunk {
  readonly step: string;
  readonly text: string;
}

/** Runs from the moment that they are queued until they end, and each node's queue of them. */
export interface LiveRuns {
  read(id: string): Promise<Row<Run>>;
  load(id: string): Promise<LoadedRun | undefined>;
  /** The first run in a node's queue, the only one that can be active. */
  head(node: string): Promise<LoadedRun | undefined>;

  /** Appends a run to its node's queue, if its id is new. The queue becomes due work at `checkAt`. */
  add(transaction: Transaction, run: Run, node: Row<NodeRecord>, checkAt: number): void;
  /** Writes a transition, if nothing has changed since `before` was read. A run that has ended becomes history. */
  save(transaction: Transaction, before: LoadedRun, after: RunWithNode): void;
  /** Writes what a worker found, if the run is still as the worker read it. */
  saveProposal(transaction: Transaction, row: Row<Run>, proposal: Proposal): void;
  expectAbsent(transaction: Transaction, id: string): void;

  appendResults(transaction: Transaction, run: string, stage: readonly StepResult[]): void;
  /** Live output is only for following a run, and expires. What lasts is in the steps' results. */
  appendOutput(transaction: Transaction, run: string, chunk: OutputChunk): void;
  readOutput(run: string, after: number): Promise<OutputChunk[]>;
}
