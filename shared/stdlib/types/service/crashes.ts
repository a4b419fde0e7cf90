import { readlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { ifExists } from "../../../host/files/errors.ts";
import { MINUTE, SECOND } from "../../../protocol/duration.ts";
import { hasDeadDaemon } from "./init-script.ts";
import { recordedOutcome, recordOutcome, watchedInvocation } from "./records.ts";
import { countRestarts, showUnits, type UnitStatus } from "./systemctl.ts";
import { namesIn } from "./unit-files.ts";
import { hasProcess, uptimeOf } from "./uptime.ts";

// Services that systemd calls active, although they do not stay up.

/** Some services exit now and then by design, so a loop is this many restarts within this time. */
const LOOP = { restarts: 3, withinMs: MINUTE };
const DEFAULT_MIN_UPTIME_MS = 2 * SECOND;
const INVOCATIONS = "/run/systemd/units";

/** A unit in a crash loop is running much of the time, so it has to be watched until it stays up. */
export async function isCrashing(status: UnitStatus): Promise<boolean> {
  const { Id, NRestarts, InvocationID } = status;
  if (Number(NRestarts) === 0) return hasDeadDaemon(status);
  if (recordedOutcome(Id) === "failed") return true;
  if (Number(NRestarts) < LOOP.restarts || uptimeOf(status) > LOOP.withinMs) return false;
  if (watchedInvocation(Id) === InvocationID) return false;
  return (await countRestarts(Id, Date.now() - LOOP.withinMs)) >= LOOP.restarts;
}

/** The services that have processes, each with its invocation. systemd lists them here, so it costs no systemctl. */
export function readInvocations(): ReadonlyMap<string, string | undefined> {
  const units = namesIn(INVOCATIONS).flatMap((entry) => /^invocation:(.*\.service)$/.exec(entry)?.[1] ?? []);
  return new Map(
    units.map((unit) => [unit, ifExists(() => readlinkSync(`${INVOCATIONS}/invocation:${unit}`))]),
  );
}

/** Gives the services that `work` starts the time to crash, so that the steps which follow find them as they will stay. */
export async function lettingServicesSettle(work: () => Promise<void>, signal: AbortSignal): Promise<void> {
  const before = readInvocations();
  await work();
  const started = [...readInvocations()].flatMap(([unit, id]) => (before.get(unit) === id ? [] : [unit]));
  const young = (await showUnits(started)).filter(
    (status) => hasProcess(status) && uptimeOf(status) < DEFAULT_MIN_UPTIME_MS,
  );
  if (young.length === 0) return;
  await sleep(DEFAULT_MIN_UPTIME_MS - Math.min(...young.map(uptimeOf)), undefined, { signal });
  for (const { Id, NRestarts } of await showUnits(young.map((status) => status.Id)))
    if (Number(NRestarts) > 0) recordOutcome(Id, "failed");
}
