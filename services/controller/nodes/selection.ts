import { UserError } from "../../../shared/protocol/errors.ts";
import type { Configuration } from "../../../shared/protocol/nodes/configuration.ts";
import { parseSelector } from "../../../shared/protocol/nodes/selector.ts";
import type { Inventory } from "../../../shared/store/inventory.ts";
import { type Caller, reaches } from "../access/caller.ts";

export interface Targeting {
  readonly select?: string;
  /** Each is a selector, or names and globs joined by commas. */
  readonly exclude?: readonly string[];
}

/** The caller's nodes that a selector matches, by name. They come from memory, so the fleet is not read. */
export async function visibleNodes(
  inventory: Inventory,
  caller: Caller,
  select = "",
): Promise<Configuration[]> {
  const visible = (await inventory.nodes()).filter((node) => reaches(caller, node.chef_environment));
  return inventory.select(visible, parseSelector(select));
}

/** Like `visibleNodes`, but matching none is an error. */
export async function selectReachable(
  inventory: Inventory,
  caller: Caller,
  select: string,
): Promise<Configuration[]> {
  const nodes = await visibleNodes(inventory, caller, select);
  if (nodes.length === 0) throw new UserError(`The selector '${select}' matches no node.`);
  return nodes;
}

/** The nodes of an environment that are selected and not excluded, by name. Matching none is an error. */
export async function selectTargets(
  inventory: Inventory,
  environment: string,
  { select, exclude = [] }: Targeting,
): Promise<Configuration[]> {
  // A shell variable that was not set must not mean the whole fleet.
  if (select?.trim() === "") throw new UserError("The selector is empty; leave it out to select all nodes.");
  const nodes = (await inventory.nodes()).filter((node) => node.chef_environment === environment);
  const within = (selector: string): Promise<Configuration[]> =>
    inventory.select(nodes, parseSelector(selector));
  const selected = await within(select ?? "");
  if (selected.length === 0) {
    const opening = select === undefined ? "There is" : `The selector '${select}' matches`;
    throw new UserError(`${opening} no node in the environment '${environment}'; --env names another.`);
  }

  const excluded = new Set<string>();
  for (const selector of exclude.flatMap(exclusionSelectors)) {
    const matched = await within(selector);
    // A misspelt exclusion would let through the very node that was to be spared.
    if (matched.length === 0)
      throw new UserError(`The exclusion '${selector}' matches no node in '${environment}'.`);
    for (const { name } of matched) excluded.add(name);
  }
  const targets = selected.filter(({ name }) => !excluded.has(name));
  if (targets.length === 0) throw new UserError("Every selected node is excluded.");
  return targets;
}

function exclusionSelectors(text: string): string[] {
  return text.includes("=") ? [text] : text.split(",").map((name) => `name=${name.trim()}`);
}
