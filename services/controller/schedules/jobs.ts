import { sha256 } from "../../../shared/protocol/hash.ts";
import { DEFAULT_RUN_TIMEOUT_MS, type RunRequest } from "../../../shared/protocol/run.ts";
import { assignedRevisionTask } from "../../../shared/protocol/run-kinds.ts";
import { mapConcurrently } from "../../../shared/support/concurrency.ts";
import { SCHEDULE_QUEUE } from "../../../shared/store/queues.ts";
import { CONNECTIONS } from "../../../shared/store/records/presence.ts";
import { type Schedule, SCHEDULES } from "../../../shared/store/records/schedules.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import type { PeriodicWork } from "../background/periodic.ts";
import type { RunQueue } from "../runs/run-queue.ts";
import { coveredNames, type ScheduleSources } from "./nodes.ts";
import { isDue, lastScheduledTime, tickMs } from "./timing.ts";

interface Dependencies extends ScheduleSources {
  readonly runQueue: RunQueue;
}

/** One periodic job for each schedule that is not paused, under the schedule's name. */
export function scheduleJobs(deps: Dependencies): PeriodicWork {
  return {
    queue: SCHEDULE_QUEUE,
    concurrency: 4,
    intervalsMs: async () => {
      const active = [...(await deps.store.all(SCHEDULES)).values()].filter(({ paused }) => !paused);
      return new Map(active.map((schedule) => [schedule.name, tickMs(schedule)]));
    },
    run: (name) => queueScheduledRuns(deps, name),
  };
}

/** Queues a run for each node whose scheduled time has come. One that is away, busy or locked is skipped. */
async function queueScheduledRuns(
  { store, inventory, presence, runQueue }: Dependencies,
  name: string,
): Promise<void> {
  const row = await store.read(SCHEDULES, name);
  const schedule = row.value;
  const now = store.now();
  if (schedule === undefined || schedule.paused) return;

  const fleet = await inventory.nodes();
  const due = await coveredNames(
    inventory,
    schedule,
    fleet.filter((node) => isDue(schedule, node.name, now)),
  );
  const connections = await store.getMany(CONNECTIONS, due);
  const present = due.filter((_, at) => presence.isConnected(connections[at]));
  await mapConcurrently(present, 16, (node) =>
    runQueue.enqueue(scheduledRun(schedule, node, now), { onlyIfIdle: true }),
  );
  await store.commit(new Transaction().replace(row, { ...schedule, servedTo: now }));
}

/** It names no revision, so the node keeps its assigned one. Its id follows from the scheduled time, so a tick may be repeated. */
function scheduledRun(schedule: Schedule, node: string, now: number): RunRequest {
  const { name, dryRun } = schedule;
  return {
    id: sha256(`${name}/${node}/${lastScheduledTime(schedule, node, now)}`).slice(0, 16),
    node,
    task: assignedRevisionTask(dryRun),
    by: `schedule:${name}`,
    schedule: name,
    bulk: true,
    timeoutMs: DEFAULT_RUN_TIMEOUT_MS,
  };
}
