import { createRequire } from "node:module";

// Importing a module of Node's loads all that it exports, such as the streams behind node:fs.
const load = createRequire(import.meta.url);
const { existsSync, readFileSync } = load("node:fs") as typeof import("node:fs");
const { Script } = load("node:vm") as typeof import("node:vm");

const BUNDLE = new URL("local.cjs", import.meta.url);

/** V8's bytecode for the bundle. The build writes it, and any other Node does without. */
export const CODE_CACHE = new URL(`local.${process.version}-${process.arch}.cache`, import.meta.url);

/** Runs `plan` or `apply` from a single file that was compiled ahead of time. */
export function runPrecompiled(): InstanceType<typeof Script> {
  const script = new Script(`(function (require, module) {${readFileSync(BUNDLE, "utf8")}\n})`, {
    filename: BUNDLE.href,
    cachedData: existsSync(CODE_CACHE) ? readFileSync(CODE_CACHE) : undefined,
  });
  (script.runInThisContext() as (require: NodeJS.Require, module: object) => void)(load, {});
  return script;
}
