import {
  type OnNodes,
  PREVIEW_OUTCOMES,
  type PreviewHunk,
  type PreviewLeftBehind,
  type PreviewOutcome,
  type PreviewSection,
  type PreviewStep,
} from "../protocol/api/preview-sections.ts";
import { groupBy } from "../protocol/lists.ts";
import type { Details, Finding, StepSubject, Variant } from "./findings.ts";
import { type Group, mergeFinding, comparableFindings } from "./merging.ts";
import { certaintyOf } from "./steps.ts";

/** States each finding once, under exactly the nodes that have it. Errors come first, and then what is certain. */
export function sectionsOf(groups: readonly Group[]): PreviewSection[] {
  const found = sharedFindings(groups).map(({ holders, findings }) => sectionOf(holders, findings));
  const idle = groups.filter(({ findings }) => findings.length === 0).map((group) => sectionOf([group], []));
  return [...found, ...idle].sort(
    (a, b) =>
      PREVIEW_OUTCOMES.indexOf(a.outcome) - PREVIEW_OUTCOMES.indexOf(b.outcome) ||
      rankWithinOutcome(a) - rankWithinOutcome(b) ||
      b.nodes.length - a.nodes.length,
  );
}

/** Like the sections, for the groups of what is left behind. What most nodes have comes first. */
export function leftBehindOn(groups: readonly Group[]): PreviewLeftBehind[] {
  return sharedFindings(groups)
    .map(({ holders, findings }) => ({
      nodes: holders.flatMap(({ nodes }) => nodes).sort(),
      things: findings.flatMap(({ subject: { value } }) => ("leftBehind" in value ? [value.leftBehind] : [])),
    }))
    .sort((a, b) => b.nodes.length - a.nodes.length);
}

/** Each finding once, together with the others that exactly the same groups have. */
function sharedFindings(groups: readonly Group[]): { holders: Group[]; findings: Finding[] }[] {
  const indexes = new Map(groups.map((group, index) => [group, index]));
  const bySubject = groupBy(
    comparableFindings(groups).flatMap(({ found }) => found),
    ({ compared }) => compared.key,
  );
  const byNodes = groupBy(bySubject.values(), (same) => same.map(({ group }) => indexes.get(group)).join());
  return [...byNodes.values()].map((subjects) => ({
    holders: subjects[0].map(({ group }) => group),
    findings: subjects.map(mergeFinding),
  }));
}

function rankWithinOutcome({ steps: [first], newGuards, unmanaged }: PreviewSection): number {
  return first ? certaintyOf(first) : newGuards.length + unmanaged.length > 0 ? 4 : 5;
}

function sectionOf(groups: readonly Group[], findings: readonly Finding[]): PreviewSection {
  const nodes = groups.flatMap((group) => group.nodes).sort();
  const steps = findings
    .flatMap(({ subject: { value }, details }) =>
      "step" in value ? [stepOf(value.step, details, nodes.length)] : [],
    )
    .sort((a, b) => certaintyOf(a) - certaintyOf(b));
  const diagnostics = findings.flatMap(({ details }) => variantsOf("error", details));
  return {
    outcome: diagnostics.length > 0 ? "error" : (outcomeOf(steps) ?? idleOutcome(groups)),
    nodes,
    steps,
    newGuards: findings.flatMap(({ subject: { value }, details }) =>
      "newGuardsOf" in value
        ? [{ declaration: value.newGuardsOf, guards: commonestFirst(variantsOf("guard", details)) }]
        : [],
    ),
    unmanaged: findings.flatMap(({ subject: { value } }) => ("unmanaged" in value ? [value.unmanaged] : [])),
    diagnostics,
    varies: groups.some(({ varies }) => varies) || undefined,
  };
}

function outcomeOf(steps: readonly PreviewStep[]): PreviewOutcome | undefined {
  if (steps.some(({ when }) => when === "always")) return "changed";
  return steps.some((step) => !step.orderOnly) ? "may-change" : undefined;
}

function idleOutcome([first]: readonly Group[]): PreviewOutcome {
  return first?.outcome === "unknown" ? "unknown" : "unchanged";
}

function stepOf(subject: StepSubject, details: readonly Variant[], total: number): PreviewStep {
  return {
    ...subject,
    positions: commonestFirst(variantsOf("position", details)),
    commands: commonestFirst(variantsOf("command", details)),
    guards: commonestFirst(variantsOf("guard", details)),
    changes: [...groupBy(variantsOf("change", details), ({ field }) => field).values()].flatMap(
      commonestFirst,
    ),
    diffs: commonestFirst(variantsOf("diff", details)),
    hunks: sharedHunks(details, total),
  };
}

/** The details of one kind, each with its nodes. */
export function variantsOf<Kind extends keyof Details>(
  kind: Kind,
  details: readonly Variant[],
): (Details[Kind] & { nodes?: string[] })[] {
  return details.flatMap(({ value, nodes }) => {
    const detail = kind in value ? (value as Details)[kind] : undefined;
    return detail ? [{ ...detail, nodes: nodes?.toSorted() }] : [];
  });
}

function commonestFirst<T extends OnNodes>(variants: T[]): T[] {
  const count = ({ nodes }: T): number => nodes?.length ?? Number.MAX_SAFE_INTEGER;
  return variants.sort((a, b) => count(b) - count(a));
}

function sharedHunks(details: readonly Variant[], total: number): PreviewHunk[] {
  const alike = groupBy(variantsOf("hunk", details), ({ lines, repeat }) => JSON.stringify([lines, repeat]));
  const hunks = [...alike.values()].map((same) => {
    const holders = same.flatMap(({ nodes = [] }) => nodes);
    return {
      lines: same[0].lines,
      contexts: commonestFirst(same.map(({ context, nodes }) => ({ ...context, nodes }))),
      nodes: holders.length === 0 || holders.length === total ? undefined : holders.sort(),
    };
  });
  const startOf = ({ contexts }: PreviewHunk): number => contexts[0]?.oldStart ?? 0;
  return commonestFirst(hunks).sort((a, b) => startOf(a) - startOf(b));
}
