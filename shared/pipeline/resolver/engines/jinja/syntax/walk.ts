import type { JinjaBody, JinjaNode } from "./ast.ts";

/** What stands inside one of these may never be evaluated. */
const BRANCHING: ReadonlySet<JinjaNode["kind"]> = new Set([
  "if",
  "for",
  "macro",
  "block",
  "conditional",
  "and",
  "or",
]);

export interface JinjaVisit {
  readonly node: JinjaNode;
  readonly isConditional: boolean;
}

/** Every node of a body. It does not recurse, since a chain of filters or operators can be of any length. */
export function* nodesIn(body: JinjaBody): Generator<JinjaVisit> {
  const pending: [part: unknown, isConditional: boolean][] = [[body, false]];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const [part, isConditional] = next;
    if (typeof part !== "object" || part === null) continue;
    const node = "kind" in part ? (part as JinjaNode) : undefined;
    if (node !== undefined) yield { node, isConditional };
    const branches = isConditional || (node !== undefined && BRANCHING.has(node.kind));
    for (const child of Object.values(part).reverse())
      if (child !== node?.file) pending.push([child, branches]);
  }
}
