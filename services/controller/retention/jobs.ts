import { MINUTE } from "../../../shared/protocol/duration.ts";
import { RETENTION_QUEUE } from "../../../shared/store/queues.ts";
import {
  putRetentionInterval,
  shortestRetentionInterval,
} from "../../../shared/store/records/retention-intervals.ts";
import type { RolloutStore } from "../../../shared/store/rollout-store.ts";
import type { PeriodicWork } from "../background/periodic.ts";
import type { Presence } from "../presence/presence.ts";
import { collectNodes, type RetentionStores } from "./nodes.ts";
import { collectPushUsage, collectRevisions } from "./revisions.ts";
import { collectRollouts } from "./rollouts.ts";

interface Dependencies extends RetentionStores {
  readonly rolloutStore: RolloutStore;
  readonly presence: Pick<Presence, "id">;
  /** How many of each node's runs are kept. */
  readonly keepRuns: number;
  readonly keepRevisionsMs: number;
  readonly collectEveryMs: number;
}

// Finding unused revisions reads every run, so it is done this many times less often.
const REVISION_INTERVALS = 10;

// A revision is pushed before anything refers to it, while its preview is read and confirmed.
const GRACE_INTERVALS = 60;

/** Deletes what nothing needs any more. Every deletion is conditional, so a job may run twice at once. */
export async function retentionJobs(deps: Dependencies): Promise<PeriodicWork> {
  const { store, rolloutStore, retentionState, keepRuns, keepRevisionsMs, collectEveryMs } = deps;
  await putRetentionInterval(store, deps.presence.id, collectEveryMs);
  const intervalMs = (): Promise<number> => shortestRetentionInterval(store, collectEveryMs);
  return {
    queue: RETENTION_QUEUE,
    concurrency: 1,
    intervalsMs: async () => {
      const everyMs = await intervalMs();
      return new Map(
        Object.entries({ nodes: everyMs, revisions: REVISION_INTERVALS * everyMs, rollouts: MINUTE }),
      );
    },
    run: async (name, stopping) => {
      if (name === "nodes") await collectNodes(deps, keepRuns, stopping);
      if (name === "revisions") {
        await collectRevisions(deps, { graceMs: GRACE_INTERVALS * (await intervalMs()), keepRevisionsMs });
        await collectPushUsage(store);
      }
      if (name === "rollouts") await collectRollouts(store, rolloutStore);
    },
    // BullMQ hands out no jobs while Redis is full, which is when these are needed most.
    mustBypassQueue: () => retentionState.isStoreFull(),
  };
}
