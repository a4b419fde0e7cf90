import { existsSync, rmSync, symlinkSync } from "node:fs";
import { type BuiltinCall, mustRun } from "../../../host/executor/builtin-call.ts";
import { answerOf } from "../../../host/process/capture.ts";
import { type BuiltinState, stateOf } from "../../descriptors/builtin.ts";
import type { ProbeContext } from "../../descriptors/probe.ts";
import { readInvocations } from "./crashes.ts";
import { dependantsOf } from "./dependants.ts";
import { hasScript } from "./init-script.ts";
import { linksIn, readBootLinks, type UnitLink } from "./links.ts";
import { recordLinks, recordOutcome } from "./records.ts";
import { resetFailed, showUnits } from "./systemctl.ts";
import { CONFIG_DIRECTORY, unitFilesOf } from "./unit-files.ts";
import { fileNamesOf } from "./unit-name.ts";

// What rests on a unit file of the administrator's, and so has to go before that does.

interface UnitFileUse {
  /** Those that would be left without a definition, and the others that stop with them. */
  readonly units: string[];
  /** Those that would dangle. */
  readonly links: string[];
}

export async function observeUnitFile(name: string, context: ProbeContext): Promise<UnitFileUse> {
  const orphaned = await orphanedUnits(name);
  return {
    units: [...orphaned, ...(await dependantsOf(await showUnits(orphaned)))],
    links: danglingLinks(name, context.once(readAllLinks)).map(({ path }) => path),
  };
}

/** Stops the file's units and removes its links. A link to a unit that has another file is pointed there. */
export async function retireUnitFile(
  { name }: { readonly name: string },
  call: BuiltinCall,
): Promise<BuiltinState> {
  const units = await orphanedUnits(name);
  if (units.length > 0) {
    await mustRun(call, ["systemctl", "stop", "--", ...units]);
    await resetFailed(units);
  }
  const links = danglingLinks(name, readAllLinks());
  for (const { path, starts = name } of links) {
    const successor = otherFileOf(fileNamesOf(starts).includes(name) ? starts : name, name);
    rmSync(path, { force: true });
    if (successor !== undefined) symlinkSync(successor, path);
    else recordLinks(starts, undefined);
    call.print(successor === undefined ? `Removed "${path}".\n` : `Pointed "${path}" at "${successor}".\n`);
  }
  for (const unit of units) recordOutcome(unit, undefined);
  return stateOf(units.length + links.length > 0);
}

/** The units that retiring a file would stop or disable. */
export async function unitsRestingOn(name: string): Promise<string[]> {
  const enabled = readBootLinks().flatMap(({ starts }) =>
    starts && isDefinedOnlyBy(starts, name) ? starts : [],
  );
  return [...new Set([...(await orphanedUnits(name)), ...enabled])];
}

function readAllLinks(): readonly UnitLink[] {
  return [...readBootLinks(), ...linksIn("/run/systemd/system")];
}

function otherFileOf(unit: string, name: string): string | undefined {
  return unitFilesOf(unit).find((path) => path !== `${CONFIG_DIRECTORY}/${name}`);
}

function isDefinedOnlyBy(unit: string, name: string): boolean {
  return fileNamesOf(unit).includes(name) && otherFileOf(unit, name) === undefined;
}

function danglingLinks(name: string, links: readonly UnitLink[]): UnitLink[] {
  return links.filter(
    ({ target, starts }) =>
      target === `${CONFIG_DIRECTORY}/${name}` || (starts !== undefined && isDefinedOnlyBy(starts, name)),
  );
}

/** The file's units that are not inactive. A slice needs no file, and stopping it would stop all that is in it. */
async function orphanedUnits(name: string): Promise<string[]> {
  if (name.endsWith(".slice") || hasScript(name.replace(/\.service$/, ""))) return [];
  const units = existsSync(`${CONFIG_DIRECTORY}/${name}`)
    ? await listUnits(name.replace("@.", "@*."))
    : [...readInvocations().keys()];
  return units.filter((unit) => isDefinedOnlyBy(unit, name));
}

async function listUnits(pattern: string): Promise<string[]> {
  const listing = await answerOf(["systemctl", "list-units", "--plain", "--full", "--no-legend", pattern]);
  return listing.match(/^\S+/gm) ?? [];
}
