import { existsSync, readdirSync } from "node:fs";
import { ifExists } from "../../../host/files/errors.ts";
import { capture } from "../../../host/process/capture.ts";
import { UserError } from "../../../protocol/errors.ts";

interface ServiceState {
  readonly state: "running" | "stopped" | "changing";
  readonly enabled: boolean;
  readonly static: boolean;
}

const STATES: ReadonlyMap<string, ServiceState["state"]> = new Map([
  ["active", "running"],
  ["reloading", "running"],
  ["refreshing", "running"],
  ["inactive", "stopped"],
  ["failed", "stopped"],
  ["unknown", "stopped"],
  ["activating", "changing"],
  ["deactivating", "changing"],
  ["maintenance", "changing"],
]);

/** Units that `systemctl enable` and `disable` leave as they are. */
const STATIC: ReadonlySet<string> = new Set(["static", "indirect", "generated", "transient", "alias"]);

export function observeService(name: string): Promise<ServiceState> {
  return existsSync("/run/systemd/system")
    ? observeUnit(name)
    : observeScript(name.replace(/\.service$/, ""));
}

async function observeUnit(name: string): Promise<ServiceState> {
  const [activity, enablement] = await Promise.all([
    capture(["systemctl", "is-active", name]),
    capture(["systemctl", "is-enabled", name]),
  ]);
  // The word counts, not the exit status: in a chroot, systemctl exits 0 without asking anyone.
  const state = STATES.get(activity.stdout.trim());
  if (state === undefined) throw new UserError(`systemd does not answer: ${activity.stderr.trim()}`);
  const word = enablement.stdout.trim();
  return { state, enabled: word === "enabled", static: STATIC.has(word) };
}

async function observeScript(name: string): Promise<ServiceState> {
  const script = `/etc/init.d/${name}`;
  const running = existsSync(script) && (await capture([script, "status"])).exit === 0;
  const enabled = ["2", "3", "4", "5", "S"]
    .flatMap((level) => ifExists(() => readdirSync(`/etc/rc${level}.d`)) ?? [])
    .some((link) => link.startsWith("S") && link.slice(3) === name);
  return { state: running ? "running" : "stopped", enabled, static: false };
}
