import type { ProbeContext } from "../../descriptors/probe.ts";
import { identify, listUpgradable, providersOfVirtual } from "./apt-cache.ts";
import { isPresent, isReady, readAutomatic, readDpkgDatabase } from "./dpkg.ts";

interface DebState {
  readonly installed: boolean;
  readonly present: boolean;
  readonly provided: boolean;
  readonly purged: boolean;
  readonly version: string | null;
  readonly held: boolean;
  readonly automatic: boolean;
}

export async function observeDeb(name: string, context: ProbeContext): Promise<DebState> {
  const database = context.once(readDpkgDatabase);
  const id = await identify(name, database);
  const deb = database.get(id);
  const { state = "not-installed", selection, version = null } = deb ?? {};
  const present = isPresent(deb);
  const satisfying = database.satisfying(id);
  return {
    installed: satisfying.some(isReady),
    present,
    provided: !present && satisfying.length > 0,
    purged: state === "not-installed",
    version: present ? version : null,
    held: selection === "hold",
    automatic: satisfying.length > 0 && satisfying.every((each) => context.once(automaticIds).has(each.id)),
  };
}

export async function observeDebUpdate(name: string, context: ProbeContext): Promise<{ latest: boolean }> {
  const database = context.once(readDpkgDatabase);
  const satisfying = database.satisfying(await identify(name, database));
  if (!satisfying.some(isReady)) return { latest: false };
  const movable = satisfying.filter(({ selection }) => selection !== "hold");
  if (movable.length === 0) return { latest: true };
  const upgradable = await context.once(upgradableIds);
  return { latest: !movable.some(({ id }) => upgradable.has(id)) };
}

export async function observeDebVirtual(
  name: string,
  context: ProbeContext,
): Promise<{ providers: string[] }> {
  const database = context.once(readDpkgDatabase);
  const providers = await providersOfVirtual(await identify(name, database), database);
  return { providers: providers.map(({ id }) => id) };
}

function automaticIds(context: ProbeContext): ReadonlySet<string> {
  return readAutomatic(context.once(readDpkgDatabase));
}

function upgradableIds(context: ProbeContext): Promise<ReadonlySet<string>> {
  return listUpgradable(context.once(readDpkgDatabase));
}
