import { mapConcurrently } from "../../../shared/service/concurrency.ts";
import { repeat, type Stoppable } from "../../../shared/service/repeat.ts";
import { UNTIDY_NODES } from "../../../shared/store/records/retention.ts";
import type { Context } from "../context.ts";
import { heldByRollouts } from "../rollouts/retention.ts";
import { collectNode } from "./nodes.ts";
import { collectRevisions } from "./revisions.ts";

// Finding unused revisions reads every run, so it is done on only one pass in this many.
const PASSES_PER_REVISION_PASS = 10;

// A revision is pushed before anything refers to it, while its preview is read and confirmed.
const PASSES_OF_GRACE = 60;

/** Deletes what nothing needs any more. Every deletion is conditional, so all controllers may do it at once. */
export function startRetention(context: Context): Stoppable {
  const { collectEveryMs } = context.settings;
  let passes = 0;
  return repeat("Retention", collectEveryMs, context.log, async (signal) => {
    await collectNodes(context, signal);
    if (++passes % PASSES_PER_REVISION_PASS === 0)
      await collectRevisions(context, PASSES_OF_GRACE * collectEveryMs);
  });
}

async function collectNodes({ store, settings }: Context, signal: AbortSignal): Promise<void> {
  if ((await store.redis.exists(UNTIDY_NODES)) === 0) return;
  const rules = {
    keepRuns: settings.keepRuns,
    endedBefore: store.now(),
    held: (await heldByRollouts(store)).rollouts,
  };
  for await (const nodes of store.redis.sscanStream(UNTIDY_NODES, { count: 100 }) as AsyncIterable<
    string[]
  >) {
    if (signal.aborted) return;
    await mapConcurrently(nodes, 4, (node) => collectNode(store, node, rules));
  }
}
