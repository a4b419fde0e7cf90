import type { Queue } from "bullmq";
import { MINUTE, SECOND } from "../../../shared/protocol/duration.ts";
import { repeat, type Stoppable } from "../../../shared/service/repeat.ts";
import { consume } from "../../../shared/store/consumer.ts";
import { LEAVE_NO_TRACE, openQueue } from "../../../shared/store/evaluation-queue.ts";
import { SCHEDULES } from "../../../shared/store/records/schedules.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Context } from "../context.ts";
import { serveTurns } from "./tick.ts";
import { tickMs } from "./turns.ts";

const SCHEDULE_QUEUE = "schedules";
const RECONCILE_MS = 5 * SECOND;
const SCHEDULER_PREFIX = "schedule-";

/** Each schedule has one job scheduler, and whichever controller takes its tick serves the turns that have come. */
export async function startSchedules(context: Context): Promise<Stoppable> {
  const { store, log, settings, doorbell } = context;
  const queue = openQueue(store, SCHEDULE_QUEUE);
  const ticks = await consume(SCHEDULE_QUEUE, (job) => serveTurns(context, job.name), {
    redis: settings.redis,
    concurrency: 4,
    log,
  });
  const sweep = repeat("Rebuilding the job schedulers", RECONCILE_MS, log, () => reconcile(store, queue));
  // The sweep makes up for a failure here, and reports it.
  doorbell.on("schedule", () => void reconcile(store, queue).catch(() => {}));
  return {
    stop: async () => {
      await Promise.all([sweep.stop(), ticks.stop()]);
      await queue.close();
    },
  };
}

/** Makes BullMQ's job schedulers match the stored schedules. */
async function reconcile(store: Store, queue: Queue): Promise<void> {
  const schedulers = new Map((await queue.getJobSchedulers()).map((scheduler) => [scheduler.key, scheduler]));
  for (const schedule of (await store.all(SCHEDULES)).values()) {
    if (schedule.paused) continue;
    const [id, every] = [SCHEDULER_PREFIX + schedule.name, tickMs(schedule)];
    const scheduler = schedulers.get(id);
    schedulers.delete(id);
    // Each tick brings forth the next, so one that is long overdue has been lost.
    if (Number(scheduler?.every) === every && (scheduler?.next ?? 0) > store.now() - MINUTE) continue;
    await queue.upsertJobScheduler(id, { every }, { name: schedule.name, opts: LEAVE_NO_TRACE });
  }
  for (const id of schedulers.keys()) await queue.removeJobScheduler(id);
}
