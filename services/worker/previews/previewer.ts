import type { Catalog, Planned, Program } from "../../../shared/pipeline/evaluation.ts";
import {
  errorFinding,
  type KeyedFinding,
  signatureOf,
  stepFinding,
  unmanagedFinding,
} from "../../../shared/preview/findings.ts";
import { OwnName } from "../../../shared/preview/own-name.ts";
import type { PreviewOutcome } from "../../../shared/protocol/api/previews.ts";
import type { Diagnostic, Outcome } from "../../../shared/protocol/diagnostic.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import { ownValue } from "../../../shared/protocol/json.ts";
import { peerQueryKey } from "../../../shared/protocol/nodes/peers.ts";
import type { Step } from "../../../shared/protocol/plan.ts";
import type { Snapshot } from "../../../shared/protocol/snapshot.ts";
import { isSameList } from "../../../shared/store/records/part-cache.ts";
import { readRevision, type Revision, REVISIONS } from "../../../shared/store/records/revisions.ts";
import { readSecretRules, secretRefusal, type SecretRules } from "../../../shared/store/records/secrets.ts";
import { withinReach } from "../peer-reach.ts";
import { type FindPeers, resolveForNode } from "../resolving.ts";
import type { KnownNode, PreviewSources } from "./inputs.ts";

export interface NodePreview {
  readonly outcome: PreviewOutcome;
  readonly signature: string | null;
  readonly findings: readonly KeyedFinding[];
  readonly warnings: readonly Diagnostic[];
}

/** Evaluates one revision for the nodes of a batch. What they have in common is read once. */
export class Previewer {
  readonly #reads = new Map<string, Promise<unknown>>();

  static async open(sources: PreviewSources, id: Hash): Promise<Previewer> {
    const [{ program }, revision] = await Promise.all([
      sources.programs(id),
      readRevision(sources.store, id),
    ]);
    return new Previewer(sources, program, revision, await readSecretRules(sources.store, revision));
  }

  private constructor(
    private readonly sources: PreviewSources,
    private readonly program: Outcome<Program>,
    private readonly revision: Revision,
    private readonly secretRules: SecretRules,
  ) {}

  async preview(node: KnownNode): Promise<NodePreview> {
    const { configuration, snapshot } = node;
    const own = new OwnName(configuration.name, snapshot.facts);
    const findPeers: FindPeers = (query) =>
      this.#once(peerQueryKey(query), () => this.sources.findPeers(query));
    const { catalog } = await resolveForNode(this.program, node, withinReach(findPeers, this.revision.reach));
    if (!catalog.ok) return rejected(catalog.diagnostics, own);
    const refusal = secretRefusal(this.secretRules, configuration, catalog.value.secrets);
    if (refusal !== undefined) return failed("secret-unavailable", refusal, own);

    const planned = catalog.value.plan(await this.#withoutStaleAnswers(node, catalog.value));
    if (!planned.ok) return rejected(planned.diagnostics, own);
    const unmanaged = await this.#unmanaged(node, catalog.value);
    return {
      ...changes(planned.value, unmanaged, own),
      warnings: [...catalog.diagnostics, ...planned.diagnostics],
    };
  }

  /** A policy that cannot be read fails on every node, whatever is known of it. */
  withoutSnapshot(name: string): NodePreview {
    if (!this.program.ok) return rejected(this.program.diagnostics, new OwnName(name, {}));
    return { outcome: "unknown", signature: null, findings: [], warnings: [] };
  }

  /** That a file held one version of a secret says nothing of the next. */
  async #withoutStaleAnswers(
    { snapshot, observedFor = "" }: KnownNode,
    { secrets }: Catalog,
  ): Promise<Snapshot> {
    if (secrets.length === 0) return snapshot;
    const then = await this.#once(observedFor, () => this.sources.store.get(REVISIONS, observedFor));
    const stale = secrets
      .filter((name) => ownValue(then?.secrets ?? {}, name) !== ownValue(this.revision.secrets, name))
      .map((name) => JSON.stringify({ name }));
    if (stale.length === 0) return snapshot;
    const current = [...snapshot.observations].filter(
      ([probe]) => !stale.some((hole) => probe.includes(hole)),
    );
    return { ...snapshot, observations: new Map(current) };
  }

  async #unmanaged({ configuration, managed: part }: KnownNode, catalog: Catalog): Promise<string[]> {
    if (part === undefined) return [];
    const managed = catalog.managed();
    const before = await this.sources.partCache.read<string[]>(configuration.name, part);
    if (isSameList(managed, before)) return [];
    const kept = new Set(managed);
    return before.filter((declaration) => !kept.has(declaration));
  }

  #once<T>(key: string, read: () => Promise<T>): Promise<T> {
    if (!this.#reads.has(key)) this.#reads.set(key, read());
    return this.#reads.get(key) as Promise<T>;
  }
}

function changes(
  { plan, blobs }: Planned,
  unmanaged: readonly string[],
  own: OwnName,
): Omit<NodePreview, "warnings"> {
  const steps = plan.stages.flatMap((stage) => stage.steps);
  return {
    outcome: outcomeOf(steps),
    signature: signatureOf(steps),
    findings: [
      ...steps.map((step) => stepFinding(step, blobs, own)),
      ...unmanaged.map((declaration) => unmanagedFinding(declaration, own)),
    ],
  };
}

function outcomeOf(steps: readonly Step[]): PreviewOutcome {
  if (steps.length === 0) return "unchanged";
  return steps.some(({ when }) => when === "always") ? "changed" : "may-change";
}

function rejected(diagnostics: readonly Diagnostic[], own: OwnName): NodePreview {
  return {
    outcome: "error",
    signature: null,
    findings: diagnostics
      .filter(({ severity }) => severity === "error")
      .map((error) => errorFinding(error, own)),
    warnings: diagnostics.filter(({ severity }) => severity === "warning"),
  };
}

/** An error that has no place in the policy. */
export function failed(code: string, message: string, own: OwnName): NodePreview {
  return rejected([{ severity: "error", code, message }], own);
}
