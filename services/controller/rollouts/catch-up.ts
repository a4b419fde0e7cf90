import type { Context } from "../context.ts";

/** Called when a node connects, to bring it to a revision that went out while it was away. */
export async function catchUp(_context: Context, _node: string): Promise<void> {}
