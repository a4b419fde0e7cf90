import type { Outcome } from "../protocol/diagnostic.ts";
import type { PeerQuery } from "../protocol/nodes/peers.ts";
import type { Files, Policy } from "../protocol/policy/policy.ts";
import type { ProbeKey } from "../protocol/probe.ts";
import type { Snapshot } from "../protocol/snapshot.ts";
import { NodeCatalog } from "./catalog.ts";
import { outcomeOf } from "./diagnostics/error.ts";
import { DiagnosticList } from "./diagnostics/list.ts";
import type { NodeInputs } from "./evaluation.ts";
import { DataIndex } from "./explain/data.ts";
import { type InspectionEntry, entryOf, stepEntry } from "./explain/entries.ts";
import { Origins, type Trace } from "./explain/origins.ts";
import { Tracer } from "./explain/provenance.ts";
import { SensitiveValues } from "./explain/sensitive.ts";
import { resolveTraced } from "./explain/tracing.ts";
import { type Explanation, explain } from "./explain/why.ts";
import { Order } from "./order/order.ts";
import { parseManifests } from "./parser/manifests.ts";
import { printManifest } from "./printer/manifest.ts";
import { reduce, reducedDeclarations } from "./reducer/reduce.ts";
import type { Declaration } from "./resolver/declaration.ts";
import { loadPolicy } from "./resolver/policy/compiled-policy.ts";
import type { ResolvedPolicy } from "./resolver/resolve.ts";
import { convert } from "./stepconverter/convert.ts";
import { StepBuilder } from "./stepconverter/step.ts";

/** Each manifest's syntax tree, printed as source without comments. */
export function inspectSyntax(
  files: Files,
  prefix?: string,
): Outcome<{ readonly file: string; readonly text: string }[]> {
  const diagnostics = new DiagnosticList();
  const manifests = parseManifests(files, diagnostics, undefined, prefix);
  if (diagnostics.failed) return { ok: false, diagnostics: diagnostics.all };
  const value = manifests.map((manifest) => ({
    file: manifest.file.path,
    text: printManifest({ ...manifest, comments: [] }),
  }));
  return { ok: true, value, diagnostics: diagnostics.all };
}

export type Inspector = (
  inputs: NodeInputs,
) => Outcome<Inspection> | { readonly needsPeers: readonly PeerQuery[] };

/** Like `compilePolicy`, but each evaluation keeps its frames and argument values. */
export async function openInspector(policy: Policy): Promise<Outcome<Inspector>> {
  const loaded = await loadPolicy(policy);
  if (!loaded.ok) return loaded;
  const inspector: Inspector = (inputs) => {
    const { resolved, trace } = resolveTraced(loaded.value, inputs);
    return "needsPeers" in resolved || !resolved.ok
      ? resolved
      : { ...resolved, value: new Inspection(resolved.value, trace) };
  };
  return { ...loaded, value: inspector };
}

/** The stages of one evaluation, for people to read. */
export class Inspection {
  readonly #resolved: ResolvedPolicy;
  readonly #order: Order;
  readonly #trace: Trace;
  readonly #origins: Origins;
  readonly #sensitive: SensitiveValues;

  constructor(resolved: ResolvedPolicy, trace: Trace) {
    this.#resolved = resolved;
    this.#order = new Order(resolved);
    this.#trace = trace;
    this.#origins = new Origins(trace);
    this.#sensitive = new SensitiveValues(resolved.all, this.#origins);
  }

  get probes(): readonly ProbeKey[] {
    return new NodeCatalog(this.#resolved).probes;
  }

  resolved(): InspectionEntry[] {
    return this.#resolved.declarations.map((each) => this.#entry(each));
  }

  reduced(snapshot: Snapshot): Outcome<InspectionEntry[]> {
    return outcomeOf(() => {
      const reduced = reduce(this.#resolved, this.#order, snapshot);
      return reducedDeclarations(this.#resolved, reduced).map((each) => this.#entry(each));
    });
  }

  steps(snapshot: Snapshot): Outcome<InspectionEntry[]> {
    return outcomeOf(() => {
      const reduced = reduce(this.#resolved, this.#order, snapshot);
      const { steps } = convert(
        this.#resolved,
        this.#order,
        reduced,
        new StepBuilder(snapshot, this.#resolved),
      );
      return [...steps].map(([exec, task]) => stepEntry(this.#entry(exec), task));
    });
  }

  why(reference: string): Outcome<Explanation> {
    const tracer = new Tracer(this.#origins, this.#sensitive, new DataIndex(this.#resolved.data));
    return outcomeOf(() => explain(this.#resolved, this.#order.sorted, this.#trace, tracer, reference));
  }

  #entry(declaration: Declaration): InspectionEntry {
    return entryOf(declaration, this.#origins, this.#sensitive);
  }
}
