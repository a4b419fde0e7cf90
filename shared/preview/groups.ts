import { PREVIEW_OUTCOMES } from "../protocol/api/preview-sections.ts";
import type { PreviewChange, PreviewGroup } from "../protocol/api/previews.ts";
import { groupBy } from "../protocol/lists.ts";
import type { Difference } from "../protocol/probe.ts";
import type { Finding, StepSubject, Variant } from "./findings.ts";
import { MAX_VARIANTS } from "./folding.ts";
import { joinDiff } from "./hunks.ts";
import type { Group } from "./merging.ts";
import { variantsOf } from "./sections.ts";

/** The API's `groups`, which give whole plans. Nodes whose values differ in many ways are one group, which says so. */
export function groupsOf(groups: readonly Group[]): PreviewGroup[] {
  const rank = ({ outcome }: PreviewGroup): number => PREVIEW_OUTCOMES.indexOf(outcome);
  return groups.flatMap(split).sort((a, b) => rank(a) - rank(b) || b.nodes.length - a.nodes.length);
}

function split(group: Group): PreviewGroup[] {
  const exceptions = exceptionsByNode(group.findings);
  const valuesOf = (node: string): string => exceptions.get(node)?.values.sort().join() ?? "";
  const fieldsOf = (node: string): string => exceptions.get(node)?.fields.sort().join() ?? "";
  return [...groupBy(group.nodes, fieldsOf).values()].flatMap((nodes) => {
    const variants = [...groupBy(nodes, valuesOf).values()];
    return variants.length > MAX_VARIANTS || group.varies
      ? [viewOf(group, nodes, true)]
      : variants.map((same) => viewOf(group, same, false));
  });
}

/** The details that only some nodes have. Where a step is declared splits no group. */
function exceptionsByNode(findings: readonly Finding[]): Map<string, { values: string[]; fields: string[] }> {
  const exceptions = new Map<string, { values: string[]; fields: string[] }>();
  for (const { subject, details } of findings) {
    for (const { key, value, nodes = [] } of details) {
      if ("position" in value) continue;
      for (const node of nodes) {
        const found = exceptions.get(node) ?? { values: [], fields: [] };
        exceptions.set(node, found);
        found.values.push(subject.key + key);
        if ("change" in value) found.fields.push(subject.key + value.change.field);
      }
    }
  }
  return exceptions;
}

function viewOf({ outcome, findings }: Group, unsorted: readonly string[], varies: boolean): PreviewGroup {
  const nodes = unsorted.toSorted();
  const [first = ""] = nodes;
  const own = findings.map(({ subject, details }) => ({
    subject: subject.value,
    details: details.flatMap(({ nodes: holders, ...detail }) =>
      (holders?.includes(first) ?? true) ? [detail] : [],
    ),
  }));
  return {
    outcome,
    nodes,
    steps: own.flatMap(({ subject, details }) =>
      "step" in subject ? [changeOf(subject.step, details)] : [],
    ),
    unmanaged: own.flatMap(({ subject }) => ("unmanaged" in subject ? [subject.unmanaged] : [])),
    diagnostics: own.flatMap(({ details }) => variantsOf("error", details)),
    varies,
  };
}

function changeOf(
  { name, when, declaration, unobserved, refreshOnly, reboot, takesBack, irreversible }: StepSubject,
  details: readonly Variant[],
): PreviewChange {
  const changes = variantsOf("change", details).filter((change): change is Difference => "from" in change);
  const [diff] = variantsOf("diff", details);
  return {
    name,
    when,
    unobserved,
    refreshOnly,
    reboot,
    takesBack,
    irreversible,
    origin: { declaration, place: variantsOf("position", details)[0]?.place ?? "" },
    changes: changes.length > 0 ? changes : undefined,
    command: variantsOf("command", details)[0]?.command,
    diff: diff && joinDiff(diff, variantsOf("hunk", details)),
  };
}
