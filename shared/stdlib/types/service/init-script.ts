import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type BuiltinCall, mustRun } from "../../../host/executor/builtin-call.ts";
import { capture } from "../../../host/process/capture.ts";
import { formatDuration } from "../../../protocol/duration.ts";
import { UserError } from "../../../protocol/errors.ts";
import type { BuiltinState } from "../../descriptors/builtin.ts";
import type { ServiceArguments, StartAction } from "./arguments.ts";
import type { UnitStatus } from "./systemctl.ts";
import { namesIn } from "./unit-files.ts";

export function hasScript(name: string): boolean {
  return existsSync(`/etc/init.d/${name}`);
}

export async function isScriptRunning(name: string): Promise<boolean> {
  return hasScript(name) && (await capture([`/etc/init.d/${name}`, "status"])).exit === 0;
}

/** What the LSB has `status` exit with for a daemon that is dead or not running. */
const NOT_RUNNING = [1, 2, 3];

/** systemd keeps a script's unit active when its processes have ended. Only the script knows whether it should have any. */
export async function hasDeadDaemon({ SourcePath: script, SubState }: UnitStatus): Promise<boolean> {
  if (SubState !== "exited" || !/^\/etc\/(rc\.d\/)?init\.d\//.test(script) || !existsSync(script))
    return false;
  if (!/\bstatus["']?\s*[|)]/.test(readFileSync(script, "latin1"))) return false;
  // Otherwise the script would ask systemd.
  const env = { SYSTEMCTL_SKIP_REDIRECT: "1" };
  const { exit, stdout, stderr } = await capture([script, "status"], { env });
  return NOT_RUNNING.includes(exit) && !/usage|not supported/i.test(stdout + stderr);
}

export function isScriptEnabled(name: string): boolean {
  return scriptLinks(name).some((link) => link.startsWith("S"));
}

/** A script that was disabled has them too. */
export function hasScriptLinks(name: string): boolean {
  return scriptLinks(name).length > 0;
}

function scriptLinks(name: string): string[] {
  return ["2", "3", "4", "5", "S"]
    .flatMap((level) => namesIn(`/etc/rc${level}.d`))
    .filter((link) => link.slice(3) === name);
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
