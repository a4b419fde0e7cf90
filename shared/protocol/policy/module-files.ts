import type { Files } from "./policy.ts";

// Among a policy's files, those of a module are at `.modules/NAME/`. No file of the policy's own starts with a dot.

export const MODULES_DIRECTORY = ".modules";

const NAME = /^[a-z][a-z0-9_-]{0,63}$/;
const MODULE_PATH = /^\.modules\/([^/]+)\/(.+)$/s;

export function isModuleName(text: string): boolean {
  return NAME.test(text);
}

/** What the paths of a module's files start with. */
export function modulePrefix(name: string): string {
  return `${MODULES_DIRECTORY}/${name}/`;
}

/** The module that a file belongs to, and its path from that module's root. */
export function splitModulePath(path: string): { module: string; path: string } | undefined {
  const [, module, rest] = MODULE_PATH.exec(path) ?? [];
  return module && rest && isModuleName(module) ? { module, path: rest } : undefined;
}

/** The policy's own files and those of each of these modules, by paths from their roots. */
export function separateModules(
  files: Files,
  names: readonly string[],
): { own: Files; modules: ReadonlyMap<string, Files> } {
  const modules = new Map(names.map((name) => [name, new Map<string, Uint8Array>()]));
  if (modules.size === 0) return { own: files, modules };
  const own = new Map<string, Uint8Array>();
  for (const [path, bytes] of files) {
    const inside = splitModulePath(path);
    const module = inside && modules.get(inside.module);
    if (inside && module) module.set(inside.path, bytes);
    else own.set(path, bytes);
  }
  return { own, modules };
}
