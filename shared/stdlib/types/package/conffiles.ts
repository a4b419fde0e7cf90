import { ifExists } from "../../../host/files/errors.ts";
import type { Thing } from "../../../protocol/ledger.ts";
import type { ProbeContext } from "../../descriptors/probe.ts";
import { isPresent, readDpkgDatabase } from "./dpkg.ts";
import { packageThing } from "./thing.ts";

/** dpkg adopts a file that it finds in a conffile's place, and never puts back one that was deleted. */
export function packagesConfiguredBy(path: string, context: ProbeContext): Thing[] {
  const id = context.once(readOwners).get(path);
  return id === undefined ? [] : [packageThing(id)];
}

function readOwners(): ReadonlyMap<string, string> {
  const debs = ifExists(readDpkgDatabase)?.all().filter(isPresent) ?? [];
  return new Map(debs.flatMap(({ id, conffiles }) => conffiles.map((path) => [path, id])));
}
