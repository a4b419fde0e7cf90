import { existsSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { type BuiltinCall, mustRun } from "../../../host/executor/builtin-call.ts";
import { hasScript, isScriptEnabled } from "./init-script.ts";
import { madeAt, readBootLinks, type UnitLink } from "./links.ts";
import { recordedLinks, recordLinks } from "./records.ts";
import { CONFIG_DIRECTORY, readDefinition, type UnitDefinition } from "./unit-files.ts";
import { fileNamesOf, parseUnitName } from "./unit-name.ts";

/** Links are named relative to the directory of units. */
export interface Enablement {
  readonly enabled: boolean;
  /** It can be neither enabled nor disabled. */
  readonly static: boolean;
  /** What disabling it removes. */
  readonly links: string[];
  /** What an enabled unit asks for, and lacks. */
  readonly missing_links: string[];
  /** What an earlier definition asked for. */
  readonly stale_links: string[];
}

export const DISABLED: Enablement = {
  enabled: false,
  static: false,
  links: [],
  missing_links: [],
  stale_links: [],
};

interface DefinedUnit extends UnitDefinition {
  readonly name: string;
}

/** From the files, since systemd's own answer is cached, and is `enabled` as long as any one link is left. */
export function enablementOf(unit: string, bootLinks: readonly UnitLink[]): Enablement {
  const [own, ...others] = withAlso(unit);
  const script = unit.replace(/\.service$/, "");
  if ((own === undefined || own.isGenerated) && hasScript(script))
    return { ...DISABLED, enabled: isScriptEnabled(script) };
  if (own === undefined) {
    const dangling = bootLinks.filter(({ starts }) => starts === unit).map(({ name }) => name);
    return { ...DISABLED, links: dangling };
  }
  if (own.isMasked) return DISABLED;
  if (own.isGenerated) return { ...DISABLED, static: true };

  // An indirect unit has no links of its own, and is enabled through those of its Also=.
  const deciding = wantedLinks(own).length > 0 ? [own] : [own, ...others];
  const wanted = deciding.flatMap(wantedLinks);
  const linksTo = (units: readonly DefinedUnit[]): UnitLink[] =>
    bootLinks.filter((link) => units.some(({ name }) => leadsTo(link, name)));
  const present = linksTo(deciding);
  const enabled = present.some(({ name, starts }) => starts !== undefined || wanted.includes(name));
  const missing = wanted.filter((name) => isRequired(name) && !isTaken(name, bootLinks));
  // Without a record, only the replacement of a target shows which links came from an earlier definition.
  const recorded = recordedLinks(unit);
  const wasAskedFor = (link: UnitLink): boolean =>
    recorded?.includes(link.name) ??
    (link.starts !== undefined &&
      missing.some((name) => name.includes("/")) &&
      madeAt(link) <= own.changedAt);
  const stale = linksTo([own]).filter((link) => !wanted.includes(link.name) && wasAskedFor(link));
  return {
    enabled,
    static: !enabled && wanted.length === 0,
    links: enabled ? linksTo([own, ...others]).map(({ name }) => name) : [],
    missing_links: enabled ? missing : [],
    stale_links: stale.map(({ name }) => name),
  };
}

/** A unit, and then those that `Also=` leads to. Empty if it has no file. */
function withAlso(unit: string): DefinedUnit[] {
  const units: DefinedUnit[] = [];
  const names = new Set([unit]);
  for (const name of names) {
    const definition = readDefinition(name);
    if (definition !== undefined) units.push({ ...definition, name });
    for (const other of definition?.also ?? []) names.add(other);
  }
  return units;
}

function wantedLinks({ dependencyLinks, aliases }: DefinedUnit): string[] {
  return [...dependencyLinks, ...aliases];
}

function leadsTo({ name, target, starts }: UnitLink, unit: string): boolean {
  if (starts !== undefined) return starts === unit && target !== "/dev/null";
  const isSameInstance = parseUnitName(name).instance === parseUnitName(unit).instance;
  return name !== unit && isSameInstance && fileNamesOf(unit).includes(basename(target));
}

/** systemd before 254 ignores UpheldBy=, and a specifier that is left cannot be compared. */
function isRequired(link: string): boolean {
  return !link.includes(".upholds/") && !link.includes("%");
}

/** Whatever has the name stays, such as another unit with the same alias. */
function isTaken(link: string, bootLinks: readonly UnitLink[]): boolean {
  return bootLinks.some(({ name }) => name === link) || existsSync(`${CONFIG_DIRECTORY}/${link}`);
}

export async function enableUnit(unit: string, call: BuiltinCall): Promise<void> {
  const { stale_links: stale } = enablementOf(unit, readBootLinks());
  await mustRun(call, ["systemctl", "enable", unit]);
  await removeLinks(stale, call);
  recordLinks(unit, withAlso(unit).slice(0, 1).flatMap(wantedLinks));
}

export async function disableUnit(unit: string, call: BuiltinCall): Promise<void> {
  const [own, ...others] = withAlso(unit);
  const { enabled, links } = enablementOf(unit, readBootLinks());
  // systemctl would also delete the link that is a linked unit's file.
  if (enabled && !own?.isLinked && !others.some(({ isLinked }) => isLinked))
    await mustRun(call, ["systemctl", "disable", unit]);
  const left = readBootLinks()
    .map(({ name }) => name)
    .filter((name) => links.includes(name));
  await removeLinks(left, call);
  recordLinks(unit, undefined);
}

async function removeLinks(names: readonly string[], call: BuiltinCall): Promise<void> {
  for (const path of names.map((name) => `${CONFIG_DIRECTORY}/${name}`)) {
    rmSync(path, { force: true });
    call.print(`Removed "${path}".\n`);
  }
  if (names.length > 0) await mustRun(call, ["systemctl", "daemon-reload"]);
}
