import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "../support/cli.ts";

export const sources = ["services", "shared"]
  .flatMap((top) =>
    readdirSync(join(ROOT, top), { recursive: true, encoding: "utf8" }).map((path) => join(top, path)),
  )
  .filter((path) => /\.tsx?$/.test(path))
  .map((path) => ({ path, text: readFileSync(join(ROOT, path), "utf8") }));

/** Static and dynamic, those of types included. A package keeps its name. */
export const imports = importsMatching(/(?:\bfrom |\bimport\(\s*|^import )"([^"]+)"/gm);
/** Those that load their target as soon as the module itself is loaded. */
export const eagerImports = importsMatching(/^(?:import|export) (?!type )(?:[^;"]*\bfrom )?"([^"]+)"/gm);

function importsMatching(pattern: RegExp) {
  return sources.flatMap(({ path, text }) =>
    [...text.matchAll(pattern)].map(([, target]) => ({
      from: path,
      to: target!.startsWith(".") ? join(dirname(path), target!) : target!,
    })),
  );
}

/** The paths of those of these files whose text matches. */
export function filesMatching(pattern: RegExp, files = sources) {
  return files.filter(({ text }) => pattern.test(text)).map(({ path }) => path);
}
