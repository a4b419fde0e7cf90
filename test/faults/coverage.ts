import type { History } from "./history.ts";
import { didConverge } from "./rules/lookups.ts";

/** How often a campaign exercised each feature. A fleet that did nothing would break no rule either. */
export function coverageOf({ trace, runs, rollouts, backups, inspections, contents, privateRedis }: History) {
  const count = <T>(items: T[], holds: (item: T) => unknown) => items.filter(holds).length;
  const entries = (step: string, event: string) =>
    count(trace, (entry) => entry.step === step && entry.event === event);
  const rolledBack = rollouts.filter(
    ({ state, nodes }) => state === "rolled_back" && nodes.some((node) => node.rolledBack),
  );
  const restarts = trace.filter(({ step, event }) => step === "restart" && event === "end");
  const kept = new Set(contents.runs.map(({ id }) => id));
  return {
    changedRuns: count(runs, (run) => didConverge(run) && run.state === "changed"),
    unchangedRuns: count(runs, (run) => didConverge(run) && run.state === "unchanged"),
    inspections: inspections.length,
    manualRollbacks: count(rolledBack, ({ options }) => !options.autoRollback),
    automaticRollbacks: count(rolledBack, ({ options }) => options.autoRollback),
    beforeHooks: entries("before", "end"),
    afterHooks: entries("after", "end"),
    passedHealthChecks: entries("health", "end"),
    failedHealthChecks: entries("health", "fail"),
    rotatedSecretsLoaded: new Set(restarts.map(({ loaded }) => loaded.split("/")[1])).size - 1,
    redactedOutputs: count(runs, ({ steps }) => steps.some(({ output }) => output.includes("[redacted]"))),
    scheduledRuns: count(runs, (run) => run.schedule && didConverge(run)),
    scheduledDryRuns: count(runs, ({ schedule, kind, endedAt }) => schedule && kind === "dry-run" && endedAt),
    backupsRestored: count(backups, ({ restored }) => restored),
    backupsKilled: count(backups, ({ outcome }) => outcome === "killed"),
    runsDeleted: count(runs, ({ id }) => !kept.has(id)),
    ...(privateRedis && { privateRedisRestarts: privateRedis.processes.length - 1 }),
  };
}
