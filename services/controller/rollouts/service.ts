import type { Stoppable } from "../../../shared/service/repeat.ts";
import type { Context } from "../context.ts";

export async function startRollouts(_context: Context): Promise<Stoppable> {
  return { stop: async () => {} };
}
