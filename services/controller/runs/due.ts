import { SECOND } from "../../../shared/protocol/duration.ts";
import { isFinal, type Run } from "../../../shared/protocol/run.ts";
import type { Jobs } from "../../../shared/store/jobs.ts";
import { EVALUATION_QUEUE, runJob } from "../../../shared/store/queues.ts";
import { CONNECTIONS } from "../../../shared/store/records/presence.ts";
import type { NextDue } from "../background/due-work.ts";
import type { Presence } from "../presence/presence.ts";
import { awaitedBy, deadlineOf, type RunEvent } from "./machine.ts";
import { type RunStores, transitionRun } from "./transition.ts";

interface Dependencies extends RunStores {
  readonly jobs: Jobs;
  readonly presence: Presence;
  /** How long a run waits for an absent agent. */
  readonly patienceMs: number;
}

/** The longest that a queue with runs goes unchecked. */
export const QUEUE_CHECK_MS = 10 * SECOND;

/** Ends a node's first run if its deadline has passed or its agent stays away, and replaces a lost notification or job. */
export async function checkQueue(deps: Dependencies, node: string): Promise<NextDue> {
  const { store, liveRuns, jobs, patienceMs } = deps;
  const run = await store.update(async (transaction) => {
    const head = await liveRuns.head(node);
    if (head === undefined) return undefined;
    const after = await transitionRun(deps, transaction, head, await timeEvent(deps, head.run));
    transaction.notify("node", node);
    return after.run;
  });
  if (run === undefined) return undefined;
  // The next run in the queue may be overdue too.
  if (isFinal(run.state)) return store.now();
  if (awaitedBy(run) === "worker") await jobs.add(EVALUATION_QUEUE, runJob(run));
  return Math.min(store.now() + Math.min(QUEUE_CHECK_MS, patienceMs / 2), deadlineOf(run));
}

async function timeEvent({ store, presence, patienceMs }: Dependencies, run: Run): Promise<RunEvent> {
  const now = store.now();
  const awayMs = Math.min(presence.awayMs(await store.get(CONNECTIONS, run.node)), now - run.queuedAt);
  const isLate = now >= deadlineOf(run);
  if (isLate && run.state === "applying") return { kind: "tick" };
  return { kind: awayMs >= patienceMs || (isLate && awayMs > 0) ? "agent-absent" : "tick" };
}
