import type { ScheduledNode, ScheduleView } from "../../../shared/protocol/api/schedules.ts";
import { formatDuration } from "../../../shared/protocol/duration.ts";
import { assignedRevisionTask } from "../../../shared/protocol/run-kinds.ts";
import { counted, tally } from "../../../shared/protocol/wording.ts";
import { plainLine, table, toSeconds } from "../support/output.ts";

export function describeSchedule({
  name,
  dryRun,
  select,
  environment,
  everyMs,
  paused,
}: ScheduleView): string {
  const nodes = `the nodes of ${environment}${select ? ` that match ${plainLine(select)}` : ""}`;
  const work = `${dryRun ? "reports the drift of" : "converges"} ${nodes} every ${formatDuration(everyMs)}`;
  return `Schedule ${name} ${work}.${paused ? " It is paused." : ""}`;
}

export function scheduleTable(schedules: readonly ScheduleView[]): string {
  return table([
    ["NAME", "DOES", "EVERY", "ENV", "SELECT", "STATE"],
    ...schedules.map(({ name, dryRun, everyMs, environment, select, paused }) => [
      name,
      assignedRevisionTask(dryRun).kind,
      formatDuration(everyMs),
      environment,
      select ?? "-",
      paused ? "paused" : "active",
    ]),
  ]);
}

const CONDITIONS = ["failing", "drifted", null, "converged"] as const;

/** Those that need attention come first. */
export function scheduledNodeTable(nodes: readonly ScheduledNode[]): string {
  if (nodes.length === 0) return "It matches no node now.";
  const byCondition = CONDITIONS.map((condition) => nodes.filter((node) => node.condition === condition));
  const rows = byCondition
    .flat()
    .map(({ name, condition, checkedAt, nextAt, skipped }) => [
      name,
      condition ?? "-",
      toSeconds(checkedAt ?? "-"),
      skipped === null ? toSeconds(nextAt ?? "-") : `skipped: ${skipped}`,
    ]);
  const counts = tally(byCondition.map(({ length }, at) => [length, CONDITIONS[at] ?? "not checked yet"]));
  return `${table([["NODE", "CONDITION", "CHECKED", "NEXT RUN"], ...rows])}\n\n${counted(nodes.length, "node")}: ${counts}.`;
}
