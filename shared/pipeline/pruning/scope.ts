import type { Forgetting, Thing } from "../../protocol/ledger.ts";
import type { NodeInputs } from "../evaluation.ts";
import type { PolicySettings } from "../settings/settings.ts";

/** Which of a ledger's entries are an evaluation's, and whether it may take them back. */
export interface PruningScope {
  /** The name that it holds things under. */
  readonly policy: string;
  /** What is held under these names becomes its own. */
  readonly formerNames: readonly string[];
  readonly prunes: boolean;
  /** They stay although it prunes. */
  readonly spared: ReadonlySet<Thing>;
  readonly forgotten: readonly Forgetting[];
}

/** A policy without a name goes by its source. No name that a policy may have begins like this. */
const UNNAMED = "@";

export function sourceName(directory: string | undefined): string {
  return UNNAMED + (directory ?? "fleet");
}

/** An empty catalog that comes of no node block matching says nothing of the node. */
export function pruningScope(
  { name, prune }: PolicySettings,
  { directory, takesBack, spared, forgotten = [] }: NodeInputs,
  isMatched: boolean,
): PruningScope {
  const source = sourceName(directory);
  const policy = name ?? source;
  const formerNames = [...new Set([source, takesBack ?? source])].filter((former) => former !== policy);
  const prunesItself = prune && isMatched;
  return {
    policy,
    formerNames,
    prunes: prunesItself || takesBack !== undefined,
    spared: new Set(prunesItself ? [] : spared),
    forgotten: forgotten.flatMap((each) => underEach([policy, ...formerNames], each)),
  };
}

export function mayPrune({ prunes, spared }: PruningScope, thing: Thing): boolean {
  return prunes && !spared.has(thing);
}

/** A run may have given a thing's holder another name since the thing was listed. */
function underEach(names: readonly string[], forgetting: Forgetting): Forgetting[] {
  if (forgetting.do !== "release") return [forgetting];
  return [...new Set([forgetting.policy, ...names])].map((policy) => ({ ...forgetting, policy }));
}
