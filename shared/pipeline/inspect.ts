import type { Outcome } from "../protocol/diagnostic.ts";
import type { PeerQuery } from "../protocol/nodes/peers.ts";
import type { Files, Policy } from "../protocol/policy/policy.ts";
import type { ProbeKey } from "../protocol/probe.ts";
import type { Snapshot } from "../protocol/snapshot.ts";
import { NodeCatalog } from "./catalog.ts";
import { outcomeOf, Report } from "./diagnostics/mistake.ts";
import type { NodeInputs } from "./evaluation.ts";
import { type Entry, entryOf, stepEntries } from "./explain/entries.ts";
import type { Surroundings } from "./explain/provenance.ts";
import { type Explanation, explain, type Trace } from "./explain/why.ts";
import { Order } from "./order/order.ts";
import { printManifest } from "./printer/manifest.ts";
import { reduce, reducedDeclarations } from "./reducer/reduce.ts";
import type { Declaration } from "./resolver/declaration.ts";
import { loadPolicy } from "./resolver/policy/compiled-policy.ts";
import { parseManifests } from "./resolver/policy/definitions.ts";
import { resolve, type Resolved } from "./resolver/resolve.ts";
import { convert } from "./stepconverter/convert.ts";

/** What the parser made of each manifest, printed again. */
export function inspectSyntax(files: Files): Outcome<{ readonly file: string; readonly text: string }[]> {
  const report = new Report();
  const { diagnostics } = report;
  const manifests = parseManifests(files, report);
  if (report.failed) return { ok: false, diagnostics };
  const value = manifests.map((manifest) => ({
    file: manifest.file.path,
    text: printManifest({ ...manifest, comments: [] }),
  }));
  return { ok: true, value, diagnostics };
}

export type Inspector = (
  inputs: NodeInputs,
) => Outcome<Inspection> | { readonly needsPeers: readonly PeerQuery[] };

/** Like `compilePolicy`, but its evaluations keep all that they worked with. */
export async function openInspector(policy: Policy): Promise<Outcome<Inspector>> {
  const loaded = await loadPolicy(policy);
  if (!loaded.ok) return loaded;
  const inspector: Inspector = (inputs) => {
    const trace = {
      around: new Map<Declaration, Surroundings>(),
      inside: new Map<Declaration, Surroundings>(),
    };
    const resolved = resolve(loaded.value, inputs, (side, declaration, scope, frame) =>
      trace[side].set(declaration, { scope, frame }),
    );
    return "needsPeers" in resolved || !resolved.ok
      ? resolved
      : { ...resolved, value: new Inspection(resolved.value, trace) };
  };
  return { ...loaded, value: inspector };
}

/** The stages of one evaluation, for people to read. */
export class Inspection {
  readonly #resolved: Resolved;
  readonly #order: Order;
  readonly #trace: Trace;

  constructor(resolved: Resolved, trace: Trace) {
    this.#resolved = resolved;
    this.#order = new Order(resolved);
    this.#trace = trace;
  }

  get probes(): readonly ProbeKey[] {
    return new NodeCatalog(this.#resolved).probes;
  }

  resolved(): Entry[] {
    return this.#resolved.declarations.map(entryOf);
  }

  reduced(snapshot: Snapshot): Outcome<Entry[]> {
    return outcomeOf(() =>
      reducedDeclarations(this.#resolved, reduce(this.#resolved, this.#order, snapshot)).map(entryOf),
    );
  }

  steps(snapshot: Snapshot): Outcome<Entry[]> {
    return outcomeOf(() => {
      const reduced = reduce(this.#resolved, this.#order, snapshot);
      return stepEntries(convert(this.#resolved, this.#order, reduced, snapshot));
    });
  }

  why(reference: string): Outcome<Explanation> {
    return outcomeOf(() => explain(this.#resolved, this.#order.sorted, this.#trace, reference));
  }
}
