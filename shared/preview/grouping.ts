import type { PreviewOutcome } from "../protocol/api/previews.ts";
import { type KeyedFinding, outlineOf } from "./findings.ts";

export interface Group {
  readonly outcome: PreviewOutcome;
  readonly nodes: readonly string[];
  readonly findings: readonly KeyedFinding[];
  /** Its nodes' findings have the same outline, but different values. */
  readonly varies: boolean;
}

/** If more groups than this have the same outline, they are merged into one. */
export const MAX_VARIANTS = 8;

/** A group with the findings that it is compared by. */
interface Candidate extends Group {
  readonly compared: readonly KeyedFinding[];
}

/**
 * Merges the groups that have the same findings, in any order. Workers call it on groups of one node, and
 * the controller on the workers' results.
 */
export function regroup(groups: readonly Group[]): Group[] {
  const shared = sharedKeys(groups);
  const candidates = groups.map((group) => ({
    ...group,
    compared: group.findings.map((found) => comparedForm(found, shared)),
  }));
  const distinct = partition(candidates, ({ key }) => key).map((equal) => join(equal, false));
  return partition(distinct, ({ finding }) => outlineOf(finding))
    .flatMap((variants) =>
      variants.length > MAX_VARIANTS || variants.some(({ varies }) => varies)
        ? [join(variants, true)]
        : variants,
    )
    .map(toGroup);
}

function sharedKeys(groups: readonly Group[]): Set<string> {
  const [seen, shared] = [new Set<string>(), new Set<string>()];
  for (const { nodes, findings } of groups) {
    for (const { key } of findings.flatMap(formsOf))
      (nodes.length > 1 || seen.has(key) ? shared : seen).add(key);
  }
  return shared;
}

function formsOf(found: KeyedFinding): KeyedFinding[] {
  return found.general ? [found, ...formsOf(found.general)] : [found];
}

/**
 * The most specific form that another node shares. A list of all web servers holds this node's name, but is
 * not generalized.
 */
function comparedForm(found: KeyedFinding, shared: ReadonlySet<string>): KeyedFinding {
  return found.general && !shared.has(found.key) ? comparedForm(found.general, shared) : found;
}

type Members = [Candidate, ...Candidate[]];

function partition(candidates: readonly Candidate[], by: (found: KeyedFinding) => string): Members[] {
  const classes = new Map<string, Members>();
  for (const candidate of candidates) {
    const key = [candidate.outcome, ...candidate.compared.map(by).sort()].join("\n");
    const members = classes.get(key);
    if (members) members.push(candidate);
    else classes.set(key, [candidate]);
  }
  return [...classes.values()];
}

function join(members: Members, varies: boolean): Candidate {
  return {
    ...members[0],
    nodes: members.flatMap(({ nodes }) => nodes),
    varies: varies || members.some((member) => member.varies),
  };
}

/** A group of one node keeps every form of its findings, since a later call may merge it with another. */
function toGroup({ compared, ...group }: Candidate): Group {
  if (group.nodes.length === 1) return group;
  return { ...group, findings: compared.map(({ key, finding }) => ({ key, finding })) };
}
