import { capture, type Captured } from "../../../host/process/capture.ts";
import { UserError } from "../../../protocol/errors.ts";

const PROPERTIES = [
  "Id",
  "Names",
  "LoadState",
  "ActiveState",
  "SubState",
  "Job",
  "FragmentPath",
  "SourcePath",
  "DropInPaths",
  "NeedDaemonReload",
  "ConditionResult",
  "ConditionTimestampMonotonic",
  "RequiredBy",
  "RequisiteOf",
  "BoundBy",
  "ConsistsOf",
  "PropagatesStopTo",
  "Conflicts",
  "ConflictedBy",
  "Type",
  "RemainAfterExit",
  "Result",
  "InvocationID",
  "ActiveEnterTimestampMonotonic",
  "NRestarts",
  "ExecMainCode",
  "ExecMainStatus",
] as const;

/** What systemd holds of a unit. A property that its kind of unit lacks is empty. */
export type UnitStatus = Readonly<Record<(typeof PROPERTIES)[number], string>>;

export type ServiceState = "running" | "stopped" | "changing";

/** By a unit's `ActiveState`. */
export const SERVICE_STATES: ReadonlyMap<string, ServiceState> = new Map([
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

export function serviceStateOf({ ActiveState }: UnitStatus): ServiceState {
  return SERVICE_STATES.get(ActiveState) ?? "changing";
}

export async function showUnit(name: string): Promise<UnitStatus> {
  const { stdout, stderr } = await show([name]);
  return parseStatus(stdout, stderr);
}

/** It takes one process for all of them, and none if there are none. */
export async function showUnits(names: readonly string[]): Promise<UnitStatus[]> {
  if (names.length === 0) return [];
  const { stdout, stderr } = await show(names);
  return stdout.split("\n\n").map((text) => parseStatus(text, stderr));
}

function show(names: readonly string[]): Promise<Captured> {
  return capture(["systemctl", "show", `--property=${PROPERTIES.join()}`, "--", ...names]);
}

function parseStatus(text: string, stderr: string): UnitStatus {
  const values = new Map(Array.from(text.matchAll(/^(\w+)=(.*)$/gm), ([, key, value]) => [key, value]));
  // The answer counts, not the exit status: in a chroot, systemctl exits 0 without asking anyone.
  if (!values.has("ActiveState")) throw new UserError(`systemd does not answer: ${stderr.trim()}`);
  return Object.fromEntries(PROPERTIES.map((key) => [key, values.get(key) ?? ""])) as UnitStatus;
}

/** The members of a property that is a list. systemctl quotes those that have a space or a backslash. */
export function membersOf(list: string): string[] {
  return Array.from(
    list.matchAll(/"((?:[^"\\]|\\.)*)"|\S+/g),
    ([word, quoted]) => quoted?.replace(/\\(.)/g, "$1") ?? word,
  );
}

/** Forgets a unit's failure, its restarts, and the starts that count towards its limit. An unloaded unit has none. */
export async function resetFailed(units: readonly string[]): Promise<void> {
  await capture(["systemctl", "reset-failed", "--", ...units]);
}

/** The id of systemd's message "Scheduled restart job". */
const RESTART_MESSAGE = "5eb03494b6584870a536b337290809b3";

/** How often systemd has restarted a unit, from a time in milliseconds on. 0 if the journal cannot be read. */
export async function countRestarts(unit: string, since: number): Promise<number> {
  const matches = [`MESSAGE_ID=${RESTART_MESSAGE}`, `UNIT=${unit}`];
  try {
    const { stdout } = await capture([
      "journalctl",
      "--quiet",
      "--output=cat",
      ...rangeSince(since),
      ...matches,
    ]);
    return stdout.match(/.+/g)?.length ?? 0;
  } catch {
    return 0;
  }
}

function rangeSince(since: number): string[] {
  return ["--boot", `--since=@${(since / 1000).toFixed(3)}`];
}

const LOG_LINES = 20;

/** A unit's last log lines of this boot, from a time in milliseconds on. Empty if the journal cannot be read. */
export async function lastLogLines(unit: string, since = 0): Promise<string> {
  try {
    await capture(["journalctl", "--sync"]);
    const { stdout } = await capture([
      "journalctl",
      "--quiet",
      "--no-hostname",
      `--unit=${unit}`,
      ...rangeSince(since),
      "--reverse",
      `--lines=${LOG_LINES}`,
    ]);
    // With --since, some versions give the first lines unless the order is reversed. An indented line continues an entry.
    return stdout
      .split(/^(?=\S)/m)
      .toReversed()
      .join("");
  } catch {
    return "";
  }
}
