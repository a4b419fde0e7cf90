import { MINUTE } from "../../../shared/protocol/duration.ts";
import { RETENTION_QUEUE } from "../../../shared/store/queues.ts";
import type { RolloutStore } from "../../../shared/store/rollout-store.ts";
import type { PeriodicWork } from "../background/periodic.ts";
import { collectNodes, type RetentionStores } from "./nodes.ts";
import { collectRevisions } from "./revisions.ts";
import { collectRollouts } from "./rollouts.ts";

interface Dependencies extends RetentionStores {
  readonly rolloutStore: RolloutStore;
  /** How many of each node's runs are kept. */
  readonly keepRuns: number;
  readonly collectEveryMs: number;
}

interface RetentionJob {
  readonly everyMs: number;
  collect(stopping: AbortSignal): Promise<void>;
}

// Finding unused revisions reads every run, so it is done this many times less often.
const REVISION_INTERVALS = 10;

// A revision is pushed before anything refers to it, while its preview is read and confirmed.
const GRACE_INTERVALS = 60;

/** Deletes what nothing needs any more. Every deletion is conditional, so a job may run twice at once. */
export function retentionJobs(deps: Dependencies): PeriodicWork {
  const { store, rolloutStore, retentionState, keepRuns, collectEveryMs } = deps;
  const jobs = new Map<string, RetentionJob>([
    ["nodes", { everyMs: collectEveryMs, collect: (stopping) => collectNodes(deps, keepRuns, stopping) }],
    [
      "revisions",
      {
        everyMs: REVISION_INTERVALS * collectEveryMs,
        collect: () => collectRevisions(deps, GRACE_INTERVALS * collectEveryMs),
      },
    ],
    ["rollouts", { everyMs: MINUTE, collect: () => collectRollouts(store, rolloutStore) }],
  ]);
  return {
    queue: RETENTION_QUEUE,
    concurrency: 1,
    intervalsMs: async () => new Map([...jobs].map(([name, { everyMs }]) => [name, everyMs])),
    run: async (name, stopping) => jobs.get(name)?.collect(stopping),
    // BullMQ hands out no jobs while Redis is full, which is when these are needed most.
    mustBypassQueue: () => retentionState.isStoreFull(),
  };
}
