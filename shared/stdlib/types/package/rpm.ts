import { answerOf } from "../../../host/process/capture.ts";
import { MINUTE } from "../../../protocol/duration.ts";
import type { ProbeContext } from "../../descriptors/probe.ts";

interface RpmVersion {
  readonly epoch: string;
  readonly version: string;
  readonly release: string;
}

interface RpmState extends Partial<RpmVersion> {
  readonly installed: boolean;
  readonly present: boolean;
}

interface RpmDatabase {
  /** By name, and by `NAME.ARCHITECTURE`. Of several versions, the one installed last. */
  readonly packages: ReadonlyMap<string, RpmVersion>;
  readonly provided: ReadonlySet<string>;
}

const FORMAT = "%{NAME} %{ARCH} %{EPOCHNUM} %{VERSION} %{RELEASE}[ %{PROVIDENAME}]\n";
const UPDATES_AVAILABLE = 100;

export async function observeRpm(name: string, context: ProbeContext): Promise<RpmState> {
  const { packages, provided } = await context.once(readDatabase);
  const found = packages.get(name);
  return { installed: found !== undefined || provided.has(name), present: found !== undefined, ...found };
}

export async function observeRpmUpdate(name: string, context: ProbeContext): Promise<{ latest: boolean }> {
  const { installed } = await observeRpm(name, context);
  return { latest: installed && !(await context.once(listUpgradable)).has(name) };
}

async function readDatabase(): Promise<RpmDatabase> {
  const packages = new Map<string, RpmVersion>();
  const provided = new Set<string>();
  for (const line of (await answerOf(["rpm", "--query", "--all", "--queryformat", FORMAT])).split("\n")) {
    const [name = "", architecture, epoch = "", version = "", release = "", ...provides] = line.split(" ");
    const entry = { epoch, version, release };
    packages.set(name, entry).set(`${name}.${architecture}`, entry);
    for (const virtual of provides) provided.add(virtual);
  }
  return { packages, provided };
}

async function listUpgradable(): Promise<ReadonlySet<string>> {
  const listing = await answerOf(["dnf", "--quiet", "check-update"], {
    accepted: [0, UPDATES_AVAILABLE],
    timeoutMs: 5 * MINUTE,
  });
  const [upgrades = ""] = listing.split(/^Obsoleting/m);
  return new Set([...upgrades.matchAll(/^(\S+)\.\w+(?=\s)/gm)].flatMap(([full, name = ""]) => [full, name]));
}
