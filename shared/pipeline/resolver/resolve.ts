import type { Outcome } from "../../protocol/diagnostic.ts";
import { ownValue } from "../../protocol/json.ts";
import { type PeerQuery, peerQueryKey } from "../../protocol/nodes/peers.ts";
import { diagnosticOf, Mistake } from "../diagnostics/mistake.ts";
import { didYouMean, quoted } from "../diagnostics/wording.ts";
import type { Catalog, NodeInputs } from "../evaluation.ts";
import { Unknown } from "./code/unknown.ts";
import type { Declaration, Link } from "./declaration.ts";
import type { CompiledPolicy } from "./policy/compiled-policy.ts";
import type { ContentHashes } from "./policy/content-hashes.ts";
import type { Definition } from "./policy/definition.ts";
import { classOfEntry, NodeData } from "./run/given.ts";
import type { Circumstances, Roots } from "./run/pass.ts";
import { Realizer } from "./run/realizer.ts";
import { Budget } from "./values/budget.ts";

/** What the resolver gives. */
export interface Resolved {
  readonly node: string;
  /** The node block that matched. */
  readonly block: Definition | undefined;
  /** Every declaration but classes, in source order, a define's contents just before the define itself. */
  readonly declarations: readonly Declaration[];
  /** Those and the classes, by id. */
  readonly all: readonly Declaration[];
  readonly links: readonly Link[];
  /** Those of the library's `after`, which a converged node never needs. */
  readonly impliedLinks: () => readonly Link[];
  readonly secrets: readonly string[];
  readonly parameters: Catalog["parameters"];
  readonly hashes: ContentHashes;
}

export type Resolving = Outcome<Resolved> | { readonly needsPeers: readonly PeerQuery[] };

export function resolve(
  policy: CompiledPolicy,
  inputs: NodeInputs,
  observe?: Circumstances["observe"],
): Resolving {
  const unanswered = new Map<string, PeerQuery>();
  const peers: Circumstances["peers"] = (query) => {
    const answer = ownValue(inputs.peers, peerQueryKey(query));
    if (answer !== undefined) return answer;
    unanswered.set(peerQueryKey(query), query);
    throw new Unknown();
  };
  try {
    const roots = rootsOf(policy, inputs);
    const node = inputs.configuration.name;
    const pass = lastPass(policy, roots, {
      given: new NodeData(inputs),
      budget: new Budget(),
      peers,
      observe,
    });
    const outcome = resultOf(pass, node, roots);
    const overLimit = outcome.diagnostics.some(({ code }) => code === "limit");
    if (unanswered.size > 0 && !overLimit) return { needsPeers: [...unanswered.values()] };
    if (roots.block !== undefined || roots.runList.length > 0) return outcome;
    if (inputs.setting === "machine") throw nothingMatches(policy, node);
    return { ...outcome, diagnostics: [diagnosticOf(nothingMatches(policy, node), "warning")] };
  } catch (error) {
    if (!(error instanceof Mistake)) throw error;
    return { ok: false, diagnostics: [diagnosticOf(error)] };
  }
}

function rootsOf({ definitions }: CompiledPolicy, { configuration, setting }: NodeInputs): Roots {
  const runList = configuration.run_list.map(
    (entry) => () =>
      definitions.classNamed(
        classOfEntry(entry),
        undefined,
        `, which the run list names as ${quoted(entry)}`,
      ),
  );
  return {
    block: definitions.nodes.match(configuration.name, setting === "machine"),
    runList,
  };
}

function nothingMatches({ definitions }: CompiledPolicy, node: string): Mistake {
  const suggestion =
    didYouMean(node, definitions.nodes.patterns) ?? `Add node ${quoted(node)} { … } or node default { … }.`;
  const message = `No node block matches ${quoted(node)}, and its run list is empty.`;
  return new Mistake("no-matching-node", message, undefined, { suggestion });
}

/**
 * An include realizes its class on the spot. If a declaration of that class turns up later, the pass is
 * made again with that include held back, so that the order of the two makes no difference.
 */
export function lastPass(
  policy: CompiledPolicy,
  roots: Roots,
  circumstances: Omit<Circumstances, "heldBack">,
): Realizer {
  const heldBack = new Set<Definition>();
  for (;;) {
    const pass = new Realizer(policy, { ...circumstances, heldBack });
    pass.realize(roots);
    if (pass.classes.includedTooSoon.size === 0 || pass.abandoned) return pass;
    for (const definition of pass.classes.includedTooSoon) heldBack.add(definition);
  }
}

function resultOf(pass: Realizer, node: string, { block }: Roots): Outcome<Resolved> {
  const {
    report: { diagnostics },
    listing: { declarations },
    registry: { all },
    links,
    resources: { hashes },
  } = pass;
  if (pass.incomplete) return { ok: false, diagnostics };
  const parameters = { default: pass.classes.parameters.default, override: pass.classes.parameters.override };
  const impliedLinks = (): Link[] => pass.relations.impliedLinks();
  const secrets = [...pass.secrets].sort();
  return {
    ok: true,
    value: { node, block, declarations, all, links, impliedLinks, secrets, parameters, hashes },
    diagnostics,
  };
}
