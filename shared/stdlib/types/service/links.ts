import { lstatSync, readdirSync, readlinkSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { ifExists } from "../../../host/files/errors.ts";
import { CONFIG_DIRECTORY } from "./unit-files.ts";

/** A symbolic link among the units: an alias, a linked unit, or one that makes a unit start with another. */
export interface UnitLink {
  readonly path: string;
  /** Relative to the directory of units, such as `multi-user.target.wants/app.service`. */
  readonly name: string;
  readonly target: string;
  /** The unit that it starts with another. It goes by the link's own name, wherever that points. */
  readonly starts: string | undefined;
}

export function linksIn(directory: string): UnitLink[] {
  return linkNames(directory, "").map((name) => {
    const path = `${directory}/${name}`;
    const target = resolve(dirname(path), readlinkSync(path));
    return { path, name, target, starts: name.includes("/") ? basename(name) : undefined };
  });
}

function linkNames(directory: string, prefix: string): string[] {
  const entries = ifExists(() => readdirSync(`${directory}/${prefix}`, { withFileTypes: true })) ?? [];
  return entries
    .flatMap((entry) => {
      if (entry.isSymbolicLink()) return prefix + entry.name;
      const holdsLinks = prefix === "" && /\.(wants|requires|upholds)$/.test(entry.name);
      return holdsLinks ? linkNames(directory, `${entry.name}/`) : [];
    })
    .toSorted();
}

/** The links that outlast a reboot. */
export function readBootLinks(): readonly UnitLink[] {
  return linksIn(CONFIG_DIRECTORY);
}

export function madeAt({ path }: UnitLink): number {
  return lstatSync(path).mtimeMs;
}
