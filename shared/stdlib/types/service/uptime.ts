import type { StartOutcome } from "./records.ts";
import { serviceStateOf, type UnitStatus } from "./systemctl.ts";

/** `ExecMainCode`, as waitid(2) gives it. */
const EXITED = "1";
const ENDINGS: Readonly<Record<string, string>> = {
  [EXITED]: "exited with status",
  2: "was killed by signal",
  3: "dumped core on signal",
};

/** systemd cannot start it, though one that is running goes on. */
export function isRefused({ LoadState }: UnitStatus): boolean {
  return LoadState === "bad-setting" || LoadState === "error";
}

/** A unit that is inactive again once it has done its work. systemd calls one that lacks an ExecStart= a oneshot too. */
export function runsOnce({ LoadState, Type, RemainAfterExit }: UnitStatus): boolean {
  return LoadState === "loaded" && Type === "oneshot" && RemainAfterExit === "no";
}

/** Whether such a unit has succeeded since the boot. systemd forgets that of one that no other unit refers to. */
export function hasFinished(status: UnitStatus, outcome: StartOutcome | undefined): boolean {
  const hasRun = outcome === undefined ? status.ExecMainCode === EXITED : outcome === "finished";
  return runsOnce(status) && status.ActiveState === "inactive" && status.Result === "success" && hasRun;
}

/** In milliseconds, since it last became active. systemd reads the same clock. */
export function uptimeOf({ ActiveEnterTimestampMonotonic }: UnitStatus): number {
  return Number(process.hrtime.bigint() / 1_000_000n) - Number(ActiveEnterTimestampMonotonic) / 1000;
}

export function awaitsRestart({ SubState }: UnitStatus): boolean {
  return SubState.includes("auto-restart");
}

/** A timer, say, or a service whose commands have all ended, cannot crash. */
export function hasProcess({ Id, SubState }: UnitStatus): boolean {
  return Id.endsWith(".service") && SubState !== "exited";
}

/** A unit that is stopped or restarted along with another has a job for that, and has not gone down by itself. */
export function wentDown(status: UnitStatus, restartsBefore: number): boolean {
  if (awaitsRestart(status) || Number(status.NRestarts) > restartsBefore) return true;
  return serviceStateOf(status) === "stopped" && status.Job === "";
}

const SKIPPED = /was skipped because|resulted in .* being skipped\.|Skipped due to 'exec-condition'/;

/** Whether a condition kept a unit from starting. The log tells, if systemd has unloaded the unit since. */
export function wasSkipped(status: UnitStatus, log: string): boolean {
  const failedCondition = status.ConditionResult === "no" && status.ConditionTimestampMonotonic !== "0";
  return failedCondition || status.Result === "exec-condition" || SKIPPED.test(log);
}

/** Why systemctl failed, as the end of a sentence that starts with the unit's name. */
export function describeRefusal(action: string, status: UnitStatus): string {
  if (status.LoadState === "not-found") return "does not exist";
  if (status.LoadState !== "loaded") return "has a unit file that systemd refuses";
  return withCause(`failed to ${action}`, status);
}

/** The same for a unit that is down although systemctl succeeded. */
export function describeDeath(status: UnitStatus, log: string): string {
  if (wasSkipped(status, log)) return "was not started, as one of its conditions is not met";
  if (status.SubState === "exited") return "did not stay up: its script says that it is not running";
  const loops = awaitsRestart(status) || Number(status.NRestarts) > 0;
  return withCause(loops ? "is in a crash loop" : "did not stay up", status);
}

function withCause(what: string, { Result, ExecMainCode, ExecMainStatus }: UnitStatus): string {
  if (Result === "success" || Result === "") return what;
  const ending = ENDINGS[ExecMainCode];
  const isOfProcess =
    ["exit-code", "signal", "core-dump"].includes(Result) && ending !== undefined && ExecMainStatus !== "0";
  return isOfProcess
    ? `${what}: its process ${ending} ${ExecMainStatus}`
    : `${what}: its result is '${Result}'`;
}
