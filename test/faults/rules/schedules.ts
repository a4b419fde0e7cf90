import type { History } from "../history.ts";
import { CLOCK_SLACK_MS, groupBy } from "./lookups.ts";

/** Runs that are queued late, as by each of two controllers that were frozen, may come close to the next ones. */
const LATE_RUNS = 2;

export function* scheduledRunsAreAsDeclared({ runs, schedules }: History) {
  for (const { id, node, kind, schedule: name } of runs.filter(({ schedule }) => schedule !== null)) {
    const schedule = schedules.find((candidate) => candidate.name === name);
    if (!schedule) yield `run ${id} is of the schedule ${name}, which does not exist`;
    else if (kind !== (schedule.dryRun ? "dry-run" : "converge"))
      yield `schedule ${name} queued the ${kind} run ${id}`;
    // The workload's selectors leave out one node by its name.
    else if (schedule.select === `name!=${node}`)
      yield `schedule ${name} ran ${node}, which it does not select`;
  }
}

export function* schedulesKeepTheirInterval({ runs, schedules }: History) {
  for (const { name, everyMs } of schedules) {
    const own = runs.filter(({ schedule }) => schedule === name);
    for (const [node, ofNode] of groupBy(own, (run) => run.node)) {
      const times = ofNode.map(({ queuedAt }) => Date.parse(queuedAt)).sort((a, b) => a - b);
      const isTooOften = times.some((from, first) =>
        times.slice(first).some((to, later) => later > (to - from) / everyMs + 1 + LATE_RUNS),
      );
      if (isTooOften) yield `schedule ${name} ran ${node} more than once in an interval`;
    }
  }
}

/** A node with any run in its queue skips its scheduled time. */
export function* scheduledRunsNeverPileUp({ runs }: History) {
  for (const [node, own] of groupBy(runs, (run) => run.node)) {
    for (const { id, queuedAt } of own.filter(({ schedule }) => schedule !== null)) {
      const at = Date.parse(queuedAt);
      const ahead = own.find(
        (run) =>
          Date.parse(run.queuedAt) < at - CLOCK_SLACK_MS &&
          Date.parse(run.endedAt ?? "") > at + CLOCK_SLACK_MS,
      );
      if (ahead) yield `scheduled run ${id} was queued on ${node} behind run ${ahead.id}`;
    }
  }
}
