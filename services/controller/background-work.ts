import type { DueKind } from "../../shared/store/due-set.ts";
import type { Log } from "../../shared/support/log.ts";
import type { Stoppable } from "../../shared/support/repeat.ts";
import { type DueHandler, startDueWork } from "./background/due-work.ts";
import { PeriodicJobs } from "./background/periodic.ts";
import { rebuildJob } from "./background/rebuild.ts";
import type { Components } from "./components.ts";
import { checkPreview } from "./previews/due.ts";
import { retentionJobs } from "./retention/jobs.ts";
import { checkCatchUp } from "./rollouts/catch-up.ts";
import { RolloutDrivers } from "./rollouts/driving/drivers.ts";
import { checkNotices, startWebhook } from "./rollouts/webhook.ts";
import { checkQueue } from "./runs/due.ts";
import { scheduleJobs } from "./schedules/jobs.ts";
import type { ControllerSettings } from "./settings.ts";

/** Starts all the work that no request or agent asks for. Whichever controller claims a piece does it. */
export async function startBackgroundWork(
  components: Components,
  { patienceMs, keepRuns, keepRevisionsMs, collectEveryMs, webhook }: ControllerSettings,
  log: Log,
): Promise<Stoppable> {
  const { store, jobs, dueSet, notifier } = components;
  const deps = {
    ...components,
    patienceMs,
    keepRuns,
    keepRevisionsMs,
    collectEveryMs,
    hasWebhook: webhook !== undefined,
    log,
  };
  const drivers = new RolloutDrivers(deps, notifier);
  const periodic = new PeriodicJobs(
    store,
    jobs,
    [scheduleJobs(deps), await retentionJobs(deps), rebuildJob(store)],
    log,
  );
  const handlers: Record<DueKind, DueHandler> = {
    queue: (node) => checkQueue(deps, node),
    preview: (id) => checkPreview(deps, id),
    rollout: (id) => drivers.check(id),
    "catch-up": (node) => checkCatchUp(deps, node),
    webhook: () => checkNotices(store, jobs, log),
    "periodic-jobs": (queue) => periodic.check(queue),
  };

  await periodic.start();
  const tasks = [drivers, periodic, startDueWork(dueSet, handlers, periodic.dueItems, log)];
  if (webhook !== undefined) tasks.push(await startWebhook(store, jobs, webhook, log));
  return {
    stop: async () => {
      await Promise.all(tasks.map((task) => task.stop()));
    },
  };
}
