import { setTimeout as sleep } from "node:timers/promises";
import type { BuiltinCall } from "../../../host/executor/builtin-call.ts";
import { SECOND } from "../../../protocol/duration.ts";
import { UserError } from "../../../protocol/errors.ts";
import type { BuiltinState } from "../../descriptors/builtin.ts";
import type { StartAction } from "./arguments.ts";
import { isCrashing } from "./crashes.ts";
import { hasDeadDaemon } from "./init-script.ts";
import { recordOutcome, recordWatched } from "./records.ts";
import { lastLogLines, resetFailed, serviceStateOf, showUnit, type UnitStatus } from "./systemctl.ts";
import {
  awaitsRestart,
  describeDeath,
  describeRefusal,
  hasProcess,
  isRefused,
  runsOnce,
  wasSkipped,
  wentDown,
} from "./uptime.ts";

const POLL_MS = SECOND;

/** Starts, restarts or reloads a unit, and fails with its last log lines unless it then stays up. */
export async function startUnit(
  action: StartAction,
  before: UnitStatus,
  minUptimeMs: number,
  call: BuiltinCall,
): Promise<BuiltinState> {
  const unit = before.Id;
  const command = await commandFor(action, before);
  // What is wrong with a unit's file was logged when it was loaded.
  const since = before.LoadState === "loaded" ? Date.now() : undefined;
  const fail = async (describe: (log: string) => string): Promise<never> => {
    const log = await lastLogLines(unit, since);
    call.print(log);
    recordOutcome(unit, "failed");
    throw new UserError(`${unit} ${describe(log)}`);
  };

  if (isRefused(before)) return fail(() => describeRefusal(action, before));
  if (command === undefined && !(await isCrashing(before))) return "unchanged";
  const resets = command === "start" || command === "restart";
  if (resets) await resetFailed([unit]);
  // The unit may be the agent's own.
  if (command !== undefined && (await call.run(["systemctl", command, unit], { resumable: true })) !== 0) {
    const status = await showUnit(unit);
    return fail(() => describeRefusal(command, status));
  }
  recordOutcome(unit, undefined);
  if (runsOnce(before)) {
    const status = await showUnit(unit);
    if (wasSkipped(status, await lastLogLines(unit, since))) return fail((log) => describeDeath(status, log));
    recordOutcome(unit, "finished");
    return "changed";
  }
  call.background();
  const down = await watch(unit, resets ? 0 : Number(before.NRestarts), minUptimeMs, call.signal);
  if (down !== undefined) return fail((log) => describeDeath(down, log));
  return command === undefined ? "unchanged" : "changed";
}

async function commandFor(action: StartAction, status: UnitStatus): Promise<StartAction | undefined> {
  // A plain start would wait until RestartSec= has passed, or do nothing since the unit is active.
  if (action === "restart" || awaitsRestart(status) || (await hasDeadDaemon(status))) return "restart";
  if (serviceStateOf(status) !== "running") return "start";
  return action === "reload" ? "reload" : undefined;
}

/** Waits until one invocation of a unit has been up for long enough. Gives the unit's status if it goes down first. */
async function watch(
  unit: string,
  restarts: number,
  minUptimeMs: number,
  signal: AbortSignal,
): Promise<UnitStatus | undefined> {
  let up: { readonly invocation: string; readonly since: number } | undefined;
  for (;;) {
    const status = await showUnit(unit);
    if (wentDown(status, restarts) || (await hasDeadDaemon(status))) return status;
    const now = performance.now();
    if (serviceStateOf(status) !== "running") up = undefined;
    else if (up?.invocation !== status.InvocationID) up = { invocation: status.InvocationID, since: now };
    const leftMs = up === undefined ? POLL_MS / 10 : up.since + minUptimeMs - now;
    if (up !== undefined && (leftMs <= 0 || !hasProcess(status))) {
      if (restarts > 0) recordWatched(unit, up.invocation);
      return undefined;
    }
    await sleep(Math.min(leftMs, POLL_MS), undefined, { signal });
  }
}
