import { parseSelector } from "../../../shared/protocol/selector.ts";
import { selectNodes } from "../../../shared/store/selection.ts";
import { type Caller, reaches } from "../access/caller.ts";
import type { Context } from "../context.ts";
import type { CountedNode } from "./census.ts";

/** The nodes that a caller may see, and that a selector matches. */
export async function visibleNodes(
  { store, census }: Context,
  caller: Caller,
  select = "",
): Promise<CountedNode[]> {
  const selector = parseSelector(select);
  const nodes = (await census.nodes()).filter((node) => reaches(caller, node.environment));
  if (selector.length === 0) return nodes;
  const selected = new Set((await selectNodes(store, selector)).map(({ name }) => name));
  return nodes.filter(({ name }) => selected.has(name));
}
