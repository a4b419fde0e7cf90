import type { MassRemoval, PreviewNode } from "../protocol/api/previews.ts";
import type { LedgerSummary } from "../protocol/ledger.ts";
import type { Step } from "../protocol/plan.ts";
import { counted, grouped, nameList } from "../protocol/wording.ts";

// Each node is judged alone, so that neither a large fleet nor another node's ledger can hide its loss.

/**
 * Set if a plan takes back more than half of what its node has. The ledger lacks what Mosa found already right, so
 * the declarations that the node keeps count instead, if they are more than the entries that it keeps.
 */
export function massRemovalIn(
  steps: readonly Step[],
  ledger: LedgerSummary | undefined,
  keptDeclarations: number,
): PreviewNode["massRemoval"] {
  const removed = steps.filter(({ removal }) => removal && removal.aspects === undefined).length;
  const staying = Math.max((ledger?.entries.length ?? 0) - removed, keptDeclarations);
  return removed > staying ? { removed, total: removed + staying } : undefined;
}

export function massRemovalOn(
  all: readonly Pick<PreviewNode, "name" | "massRemoval">[],
): MassRemoval | undefined {
  const sum: MassRemoval = { nodes: [], removed: 0, total: 0 };
  for (const { name, massRemoval } of all) {
    if (massRemoval === undefined) continue;
    sum.nodes.push(name);
    sum.removed += massRemoval.removed;
    sum.total += massRemoval.total;
  }
  return sum.nodes.length > 0 ? { ...sum, nodes: sum.nodes.sort() } : undefined;
}

export function describeMassRemoval({ nodes, removed, total }: MassRemoval): string {
  const have = nodes.length === 1 ? "has" : "have";
  return `MASS REMOVAL: ${grouped(removed)} of the ${counted(total, "thing")} that ${counted(nodes.length, "node")} ${have} would be taken back: ${nameList(nodes)}.`;
}
