import type { ExecNeeds } from "../protocol/capabilities.ts";
import type { Outcome } from "../protocol/diagnostic.ts";
import { probeKey, type ProbeKey } from "../protocol/probe.ts";
import type { Snapshot } from "../protocol/snapshot.ts";
import { SENSITIVE_PROBE, writtenPaths } from "../protocol/step-files.ts";
import type { Drift } from "../protocol/verification.ts";
import { outcomeOf } from "./diagnostics/error.ts";
import { findDrift } from "./drift.ts";
import type { AroundStage, Catalog, CatalogExcerpt, Planned } from "./evaluation.ts";
import { execsIn } from "./excerpt.ts";
import { needsOf } from "./needs.ts";
import { Order } from "./order/order.ts";
import { plan } from "./planner/plan.ts";
import { reduce } from "./reducer/reduce.ts";
import { type Declaration, isInternal } from "./resolver/declaration.ts";
import type { ResolvedPolicy } from "./resolver/resolve.ts";
import { convert } from "./stepconverter/convert.ts";

/** The stages after the resolver, for one node. */
export class NodeCatalog implements Catalog {
  readonly probes: readonly ProbeKey[];
  readonly secrets: readonly string[];
  readonly parameters: Catalog["parameters"];
  readonly #resolved: ResolvedPolicy;
  readonly #order: Order;

  constructor(resolved: ResolvedPolicy) {
    const probes = new Set<ProbeKey>();
    for (const { exec } of resolved.declarations) {
      if (exec === undefined) continue;
      for (const { probe } of exec.guards) probes.add(probe);
      if (exec.options.sensitive && resolved.edition.sensitiveProbes)
        for (const path of writtenPaths(exec)) probes.add(probeKey(SENSITIVE_PROBE, path));
    }
    this.probes = [...probes];
    this.secrets = resolved.secrets;
    this.parameters = resolved.parameters;
    this.#resolved = resolved;
    this.#order = new Order(resolved);
  }

  managed(): readonly string[] {
    const { declarations, references } = this.#resolved;
    const managed: string[] = [];
    for (const declaration of declarations) {
      const { site } = declaration;
      if (site) for (const name of namesWritten(declaration)) managed.push(references.of(site, name));
    }
    return managed;
  }

  execs(): CatalogExcerpt {
    return execsIn(this.#resolved.declarations);
  }

  needs(): Iterable<ExecNeeds> {
    return needsOf(this.#resolved.declarations);
  }

  plan(snapshot: Snapshot, around: AroundStage = (_, work) => work()): Outcome<Planned> {
    return outcomeOf(() => {
      const reduced = around("reduce", () => reduce(this.#resolved, this.#order, snapshot));
      const converted = around("convert", () => convert(this.#resolved, this.#order, reduced, snapshot));
      return { plan: around("plan", () => plan(this.#resolved.node, converted)), blobs: converted.blobs };
    });
  }

  drift(snapshot: Snapshot): Drift[] {
    return findDrift(this.#resolved.declarations, snapshot);
  }
}

/** The names that the policy itself declared. It may declare a name again that a standard type declared first. */
function namesWritten(declaration: Declaration): readonly string[] {
  if (!isInternal(declaration)) return declaration.names;
  const { repeats } = declaration;
  return repeats
    ? [...new Set(repeats.filter(({ site }) => !site.file.library).map(({ name }) => name))]
    : [];
}
