import type { Runtime } from "../../../shared/protocol/nodes/configuration.ts";
import { isFinal, plannedOf, type Run } from "../../../shared/protocol/run.ts";
import { kindOf } from "../../../shared/protocol/run-kinds.ts";
import type { Facts } from "../../../shared/protocol/snapshot.ts";
import type { ContentStore } from "../../../shared/store/content.ts";
import type { LiveRuns, LoadedRun, RunWithNode } from "../../../shared/store/live-runs.ts";
import { RUNTIMES } from "../../../shared/store/records/nodes.ts";
import { readPart } from "../../../shared/store/records/parts.ts";
import { readFacts } from "../../../shared/store/records/snapshots.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import { advance, type RunEvent } from "./machine.ts";
import { nodeAfter } from "./node-record.ts";

export interface RunStores {
  readonly store: Store;
  readonly liveRuns: LiveRuns;
  readonly content: ContentStore;
}

/** Adds an event's whole outcome to a transaction, and returns the run and its node as they will then be. */
export async function transitionRun(
  { store, liveRuns, content }: RunStores,
  transaction: Transaction,
  before: LoadedRun,
  event: RunEvent,
): Promise<RunWithNode> {
  const advanced = advance(before.run, event, store.now());
  if (advanced === before.run) return before;
  const run = { ...advanced, fence: before.run.fence + 1 };
  const after = { run, node: nodeAfter(before.node, run, event) };
  liveRuns.save(transaction, before, after);
  if (isFinal(run.state) && kindOf(run).convergesNode) {
    const observed = { ...run, snapshot: before.run.finalSnapshot ?? run.snapshot };
    await putRuntime(content, transaction, observed, event.kind === "observed" ? event.facts : undefined);
  }
  return after;
}

/** Replaces the node's whole runtime record, if the run got as far as a plan. The old record is never read. */
async function putRuntime(
  content: ContentStore,
  transaction: Transaction,
  run: Run,
  factsAfter: Facts | undefined,
): Promise<void> {
  const planned = plannedOf(run);
  if (planned === undefined || run.snapshot === undefined) return;
  const [parameters, automatic] = await Promise.all([
    readPart<Pick<Runtime, "default" | "override">>(content, run.node, planned.parameters),
    factsAfter ?? readFacts(content, run.node, run.snapshot).then(({ facts }) => facts),
  ]);
  transaction.put(RUNTIMES, run.node, { name: run.node, ...parameters, automatic });
}
