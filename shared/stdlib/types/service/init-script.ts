import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type BuiltinCall, mustRun } from "../../../host/executor/builtin-call.ts";
import { capture } from "../../../host/process/capture.ts";
import { formatDuration } from "../../../protocol/duration.ts";
import { UserError } from "../../../protocol/errors.ts";
import type { BuiltinState } from "../../descriptors/builtin.ts";
import type { ServiceArguments, StartAction } from "./arguments.ts";
import { namesIn } from "./unit-files.ts";

export function hasScript(name: string): boolean {
  return existsSync(`/etc/init.d/${name}`);
}

export async function isScriptRunning(name: string): Promise<boolean> {
  return hasScript(name) && (await capture([`/etc/init.d/${name}`, "status"])).exit === 0;
}

export function isScriptEnabled(name: string): boolean {
  return ["2", "3", "4", "5", "S"]
    .flatMap((level) => namesIn(`/etc/rc${level}.d`))
    .some((link) => link.startsWith("S") && link.slice(3) === name);
}

/** The status is asked only at the end of the wait, since a script may return before its daemon has written its id. */
export async function runScript(
  { action, name, min_uptime: minUptimeMs }: ServiceArguments<StartAction>,
  call: BuiltinCall,
): Promise<BuiltinState> {
  await mustRun(call, ["service", name, action], { resumable: true });
  call.background();
  await sleep(minUptimeMs, undefined, { signal: call.signal });
  if (await isScriptRunning(name)) return "changed";
  await call.run(["service", name, "status"]);
  throw new UserError(`${name} is not running ${formatDuration(minUptimeMs)} after its ${action}`);
}
