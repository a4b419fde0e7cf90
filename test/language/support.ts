import { compilePolicy } from "../../shared/pipeline/compile.ts";
import { DiagnosticList } from "../../shared/pipeline/diagnostics/list.ts";
import type { Catalog, NodeInputs, Program } from "../../shared/pipeline/evaluation.ts";
import { parseManifests } from "../../shared/pipeline/parser/manifests.ts";
import { Binder } from "../../shared/pipeline/resolver/binder/binder.ts";
import { Definitions } from "../../shared/pipeline/resolver/binder/definitions.ts";
import { occurrencesIn } from "../../shared/pipeline/resolver/binder/occurrences.ts";
import { blankConfiguration } from "../../shared/protocol/nodes/configuration.ts";
import type { Outcome } from "../../shared/protocol/diagnostic.ts";
import type { Plan } from "../../shared/protocol/plan.ts";
import { EDITION_FILE, type Policy } from "../../shared/protocol/policy/policy.ts";
import type { Snapshot } from "../../shared/protocol/snapshot.ts";
import { standardLibrary } from "../../shared/stdlib/library.ts";
import { CAPABILITIES } from "../../shared/stdlib/registry.ts";
import type { FileTree } from "../support/files.ts";

export function filesOf(tree: FileTree) {
  return new Map(Object.entries(tree).map(([path, content]) => [path, Buffer.from(content)]));
}

/** A library with only these files, of today's edition unless one is given. */
export function libraryOf(tree: FileTree = {}, edition?: string) {
  return filesOf({ [EDITION_FILE]: edition ?? standardLibrary().get(EDITION_FILE)!, ...tree });
}

export function policyOf(source: string | FileTree, library: Policy["library"] = libraryOf()): Policy {
  return { files: filesOf(typeof source === "string" ? { "site.ms": source } : source), library };
}

export function inputsOf(name = "web-1", more: Partial<NodeInputs> = {}): NodeInputs {
  return {
    setting: "machine",
    configuration: blankConfiguration(name),
    facts: {},
    capabilities: CAPABILITIES,
    peers: {},
    ...more,
  };
}

export function valueOf<T>(outcome: Outcome<T> | { needsPeers: unknown }): T {
  if ("ok" in outcome && outcome.ok) return outcome.value;
  throw new Error(`Expected a result, but got ${JSON.stringify(outcome, null, 2)}`);
}

export async function programOf(source: string | FileTree, library?: Policy["library"]): Promise<Program> {
  return valueOf(await compilePolicy(policyOf(source, library)));
}

/** A host on which the given paths exist, and every other that `creates` asks for does not. */
export function snapshotOf(
  catalog: Pick<Catalog, "probes">,
  present: string[] = [],
  owed: string[] = [],
): Snapshot {
  const existing = new Set(present.map((path) => `path:${path}`));
  const paths = catalog.probes.filter((probe) => probe.startsWith("path:"));
  return {
    facts: {},
    owed,
    observations: new Map(paths.map((probe) => [probe, { exists: existing.has(probe) }])),
  };
}

export function planOf(program: Program, inputs = inputsOf(), present: string[] = []): Plan {
  const catalog = valueOf(program.resolve(inputs));
  return valueOf(catalog.plan(snapshotOf(catalog, present))).plan;
}

/** Every diagnostic on the way from a policy to a plan. */
export async function diagnosticsOf(policy: Policy, inputs = inputsOf()) {
  const compiled = await compilePolicy(policy);
  if (!compiled.ok) return compiled.diagnostics;
  const resolved = compiled.value.resolve(inputs);
  if ("needsPeers" in resolved) return [];
  if (!resolved.ok) return resolved.diagnostics;
  return [...resolved.diagnostics, ...resolved.value.plan(snapshotOf(resolved.value)).diagnostics];
}

/** Every name that a policy uses, whatever errors it has. */
export function occurrencesOf({ files, library }: Policy) {
  const diagnostics = new DiagnosticList();
  const binder = new Binder(new Definitions(parseManifests(files, diagnostics), library, diagnostics));
  return binder.definitions.own.flatMap((definition) => occurrencesIn(definition, binder));
}

/** The steps that a step waits for, through any number of gates. */
export function awaitedBy(plan: Plan, waitsAt: readonly number[] = []): string[] {
  const gates = new Set(waitsAt);
  for (const gate of gates) for (const earlier of plan.gates[gate].gates) gates.add(earlier);
  return [...new Set([...gates].flatMap((gate) => plan.gates[gate].steps))].sort();
}
