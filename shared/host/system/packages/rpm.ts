import { MINUTE } from "../../../protocol/duration.ts";
import type { Json } from "../../../protocol/json.ts";
import type { Observation } from "../../../protocol/probe.ts";
import type { ProbeContext } from "../../probes/probe-kind.ts";
import { asName } from "../arguments.ts";
import { answerOf } from "../programs.ts";

interface RpmDatabase {
  /** By name, and by `NAME.ARCHITECTURE`. Of several versions, the one installed last. */
  readonly packages: ReadonlyMap<string, Observation>;
  readonly provided: ReadonlySet<string>;
}

const FORMAT = "%{NAME} %{ARCH} %{EPOCHNUM} %{VERSION} %{RELEASE}[ %{PROVIDENAME}]\n";
const UPDATES_AVAILABLE = 100;

export async function observeRpm(subject: Json, context: ProbeContext): Promise<Observation> {
  const name = asName(subject, "a package's name");
  const { packages, provided } = await context.once(readDatabase);
  const found = packages.get(name);
  return { installed: found !== undefined || provided.has(name), present: found !== undefined, ...found };
}

export async function observeRpmUpdate(subject: Json, context: ProbeContext): Promise<Observation> {
  const { installed } = await observeRpm(subject, context);
  return {
    latest:
      installed === true && !(await context.once(listUpgradable)).has(asName(subject, "a package's name")),
  };
}

async function readDatabase(): Promise<RpmDatabase> {
  const packages = new Map<string, Observation>();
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
