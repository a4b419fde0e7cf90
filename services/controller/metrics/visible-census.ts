import { type Caller, reaches } from "../access/caller.ts";
import type { Context } from "../context.ts";
import { visibleNodes } from "../nodes/selection.ts";
import type { CountedNode } from "./census.ts";

/** The nodes that a caller may see, and that a selector matches. */
export async function visibleCensus(context: Context, caller: Caller, select = ""): Promise<CountedNode[]> {
  const [nodes, visible] = await Promise.all([context.census.nodes(), visibleNodes(context, caller, select)]);
  const names = new Set(visible.map(({ name }) => name));
  return nodes.filter(({ name, environment }) => names.has(name) && reaches(caller, environment));
}
