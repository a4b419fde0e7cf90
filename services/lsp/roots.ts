import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { SETTINGS_FILE } from "../../shared/pipeline/settings/settings.ts";
import type { Files } from "../../shared/protocol/policy/policy.ts";
import type { OpenFile } from "./open-file.ts";

/** The directories above a file that have a `mosa.yaml`, saved or not, nearest first. */
export function rootsAbove(location: string, open: readonly OpenFile[]): string[] {
  const directory = dirname(location);
  if (directory === location) return [];
  const settings = join(directory, SETTINGS_FILE);
  const isRoot = existsSync(settings) || open.some((file) => file.location === settings);
  return [...(isRoot ? [directory] : []), ...rootsAbove(directory, open)];
}

/** The innermost of the editor's folders that holds a file, or else the file's own directory. */
export function folderOf(location: string, folders: readonly string[]): string {
  const around = folders.filter((folder) => location.startsWith(join(folder, "/")));
  return around.toSorted((a, b) => b.length - a.length)[0] ?? dirname(location);
}

/** A folder with no settings of its own may hold policies that have them. Their files are not the folder's. */
export function withoutInnerPolicies(files: Files): Files {
  if (files.has(SETTINGS_FILE)) return files;
  const inner = [...files.keys()].flatMap((path) =>
    path.endsWith(`/${SETTINGS_FILE}`) ? path.slice(0, -SETTINGS_FILE.length) : [],
  );
  return new Map([...files].filter(([path]) => !inner.some((prefix) => path.startsWith(prefix))));
}
