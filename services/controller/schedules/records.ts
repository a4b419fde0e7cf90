import { timestamp } from "../../../shared/protocol/api/common.ts";
import type { CreateScheduleBody, ScheduleView } from "../../../shared/protocol/api/schedules.ts";
import { formatDuration } from "../../../shared/protocol/duration.ts";
import { DEFAULT_ENVIRONMENT } from "../../../shared/protocol/nodes/configuration.ts";
import { assignedRevisionTask } from "../../../shared/protocol/run-kinds.ts";
import { markDue } from "../../../shared/store/due-set.ts";
import { SCHEDULE_QUEUE } from "../../../shared/store/queues.ts";
import { audit } from "../../../shared/store/records/audit.ts";
import { type Schedule, SCHEDULES } from "../../../shared/store/records/schedules.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Row } from "../../../shared/store/table.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import { type Caller, requireReach } from "../access/caller.ts";
import { HttpError } from "../http/errors.ts";
import { selectTargets } from "../nodes/selection.ts";
import type { ScheduleSources } from "./nodes.ts";

export async function createSchedule(
  { store, inventory }: ScheduleSources,
  caller: Caller,
  body: CreateScheduleBody,
): Promise<Schedule> {
  const { name, everyMs, environment = DEFAULT_ENVIRONMENT, select, dryRun = false } = body;
  requireReach(caller, environment);
  await selectTargets(inventory, environment, { select });
  return store.update(async (transaction) => {
    const row = await store.read(SCHEDULES, name);
    if (row.value) throw new HttpError(409, `There is a schedule '${name}' already.`);
    const now = store.now();
    const settings = { name, everyMs, environment, select, dryRun };
    const schedule = { ...settings, paused: false, by: caller.name, createdAt: now, servedTo: now };
    recordChange(transaction.replace(row, schedule), caller, "create", schedule);
    return schedule;
  });
}

export function changeSchedule(
  store: Store,
  caller: Caller,
  name: string,
  change: "pause" | "resume" | "delete",
): Promise<Schedule> {
  return store.update(async (transaction) => {
    const { row, schedule } = await findSchedule(store, caller, name);
    if (change === "delete") {
      recordChange(transaction.expect(row).delete(SCHEDULES, name), caller, change, schedule);
      return schedule;
    }
    if (schedule.paused === (change === "pause")) return schedule;
    // Runs that were scheduled during a pause are skipped.
    const changed = { ...schedule, paused: !schedule.paused, servedTo: store.now() };
    recordChange(transaction.replace(row, changed), caller, change, changed);
    return changed;
  });
}

function recordChange(
  transaction: Transaction,
  { name: by }: Caller,
  verb: string,
  schedule: Schedule,
): void {
  const { name, environment, everyMs, dryRun, select } = schedule;
  const detail = `${assignedRevisionTask(dryRun).kind} every ${formatDuration(everyMs)}${select ? ` on ${select}` : ""}`;
  audit(transaction, { by, action: `schedule.${verb}`, subject: name, environment, detail });
  markDue(transaction, "periodic-jobs", SCHEDULE_QUEUE.name);
}

export async function findSchedule(
  store: Store,
  caller: Caller,
  name: string,
): Promise<{ row: Row<Schedule>; schedule: Schedule }> {
  const row = await store.read(SCHEDULES, name);
  if (row.value === undefined) throw new HttpError(404, `There is no schedule '${name}'.`);
  requireReach(caller, row.value.environment);
  return { row, schedule: row.value };
}

export function viewSchedule(schedule: Schedule): ScheduleView {
  const { name, everyMs, environment, select = null, dryRun, paused, by } = schedule;
  return { name, everyMs, environment, select, dryRun, paused, by, createdAt: timestamp(schedule.createdAt) };
}
