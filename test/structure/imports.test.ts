import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/cli.ts";

const sources = ["services", "shared"]
  .flatMap((top) =>
    readdirSync(join(ROOT, top), { recursive: true, encoding: "utf8" }).map((path) => join(top, path)),
  )
  .filter((path) => /\.tsx?$/.test(path))
  .map((path) => ({ path, text: readFileSync(join(ROOT, path), "utf8") }));

/** Static and dynamic, those of types included. A package keeps its name. */
const imports = importsMatching(/(?:\bfrom |\bimport\(\s*|^import )"([^"]+)"/gm);
/** Those that load their target as soon as the module itself is loaded. */
const eagerImports = importsMatching(/^(?:import|export) (?!type )(?:[^;"]*\bfrom )?"([^"]+)"/gm);

function importsMatching(pattern: RegExp) {
  return sources.flatMap(({ path, text }) =>
    [...text.matchAll(pattern)].map(([, target]) => ({
      from: path,
      to: target!.startsWith(".") ? join(dirname(path), target!) : target!,
    })),
  );
}

/** Beside its descriptor and manifest, a type's folder holds code that runs on a host. */
const HOST_CODE_OF_A_TYPE = /^shared\/stdlib\/types\/[^/]+\/(?!type\.ts$).*\.ts$/;
const areaOf = (path: string) =>
  HOST_CODE_OF_A_TYPE.test(path) ? "shared/host" : path.split("/").slice(0, 2).join("/");
const isOurs = (path: string) => /^(services|shared)\//.test(path);

const MAY_IMPORT: Record<string, string[]> = {
  "shared/protocol": [],
  // Of shared/host, only lazily: a test below holds that.
  "shared/stdlib": ["shared/protocol", "shared/host"],
  "shared/pipeline": ["shared/protocol", "shared/stdlib"],
  "shared/preview": ["shared/protocol"],
  "shared/service": ["shared/protocol"],
  "shared/host": ["shared/protocol", "shared/stdlib", "shared/pipeline"],
  "shared/store": ["shared/protocol", "shared/service", "shared/host", "shared/preview"],
  "services/agent": ["shared/protocol", "shared/service", "shared/stdlib", "shared/host"],
  "services/worker": [
    "shared/protocol",
    "shared/stdlib",
    "shared/service",
    "shared/store",
    "shared/pipeline",
    "shared/preview",
  ],
  "services/controller": [
    "shared/protocol",
    "shared/service",
    "shared/store",
    "shared/stdlib",
    "shared/preview",
    "shared/pipeline",
  ],
  "services/dashboard": ["shared/protocol"],
};

const PURE = /^(shared\/(pipeline|preview)\/|services\/controller\/(runs\/machine\.ts|rollouts\/machine\/))/;
const PURE_PACKAGES = ["node:crypto", "node:buffer", "node:path", "liquidjs", "yaml", "re2js", "lru-cache"];

test("the sources were found", () => {
  expect(imports).toContainEqual({ from: "services/worker/programs.ts", to: "shared/pipeline/compile.ts" });
});

test("each part imports only those beneath it", () => {
  const crossings = imports.filter(({ from, to }) => isOurs(to) && areaOf(from) !== areaOf(to));
  const forbidden = crossings.filter(
    ({ from, to }) => areaOf(from) !== "services/cli" && !MAY_IMPORT[areaOf(from)]?.includes(areaOf(to)),
  );
  expect(forbidden).toEqual([]);
});

test("the types' descriptors load no host code and no package, and nothing else reaches into a type's folder", () => {
  const loaded = eagerImports.filter(({ from }) => areaOf(from) === "shared/stdlib");
  expect(loaded).toContainEqual({ from: "shared/stdlib/registry.ts", to: "shared/stdlib/types/index.ts" });
  expect(loaded.filter(({ to }) => !["shared/stdlib", "shared/protocol"].includes(areaOf(to)))).toEqual([]);
  const inside = /^shared\/stdlib\/types\/[^/]+\//;
  expect(
    imports.filter(({ from, to }) => inside.test(to) && !from.startsWith("shared/stdlib/types/")),
  ).toEqual([]);
});

test("the CLI imports a service only to start it, or to work on its data while it is down", () => {
  const starters =
    /^services\/cli\/(services\/|access\/recover\.ts|commands\/(server|controller|worker|agent|restore)\.ts)/;
  const reaching = imports.filter(
    ({ from, to }) => areaOf(from) === "services/cli" && /^services\/(?!cli)/.test(to),
  );
  expect(reaching.filter(({ from }) => !starters.test(from))).toEqual([]);
});

test("no imports form a cycle, not even of types", () => {
  const targets = new Map<string, string[]>();
  for (const { from, to } of imports) targets.set(from, [...(targets.get(from) ?? []), to]);
  const cleared = new Set<string>();
  const cycles: string[] = [];
  const visit = (path: string, trail: string[]) => {
    if (trail.includes(path)) cycles.push([...trail.slice(trail.indexOf(path)), path].join(" -> "));
    else if (!cleared.has(path)) {
      for (const target of targets.get(path) ?? []) visit(target, [...trail, path]);
      cleared.add(path);
    }
  };
  for (const { path } of sources) visit(path, []);
  expect(cycles).toEqual([]);
});

test("the pipeline and the state machines have no I/O, clock, randomness or environment", () => {
  const packages = imports.filter(({ from, to }) => PURE.test(from) && !isOurs(to));
  expect(packages.filter(({ to }) => !PURE_PACKAGES.includes(to))).toEqual([]);
  const impure =
    /\b(Date\b[.(]|performance\.|Math\.random|random[A-Z]\w*\(|process\.\w|set(Timeout|Interval)|fetch\(|localeCompare|Intl\.|posix\.(resolve|relative)|newId|newSecret)/;
  expect(
    sources.filter(({ path, text }) => PURE.test(path) && impure.test(text)).map(({ path }) => path),
  ).toEqual([]);
});

test("no module has a variable, or an empty collection to fill, at its top level", () => {
  const mutable = /^(export )?(let |var |const .*= (new (Weak)?(Map|Set)(<.*>)?\(\)|\{\});)/m;
  expect(sources.filter(({ text }) => mutable.test(text)).map(({ path }) => path)).toEqual([]);
});
