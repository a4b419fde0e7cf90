import { mapConcurrently } from "../../../shared/service/concurrency.ts";
import { repeat, type Stoppable } from "../../../shared/service/repeat.ts";
import { enqueueEvaluation } from "../../../shared/store/evaluation-queue.ts";
import { CONNECTIONS } from "../../../shared/store/records/presence.ts";
import { BUSY_NODES } from "../../../shared/store/records/runs.ts";
import type { Context } from "../context.ts";
import { type Position, readHead, SWEEP_AFTER_MS, transition } from "./line.ts";
import { awaitedBy, type RunEvent } from "./machine.ts";

const REST_MS = 250;
const BATCH = 100;

/** Every controller looks after every line that has waited too long: for a deadline, an agent, or a lost ring or job. */
export function startSweep(context: Context): Stoppable {
  const { store, log } = context;
  return repeat("The sweep of runs", REST_MS, log, async () => {
    const due = await store.redis.zrangebyscore(BUSY_NODES, "-inf", store.now(), "LIMIT", 0, BATCH);
    await mapConcurrently(due, 16, (node) => sweepNode(context, node));
  });
}

async function sweepNode(context: Context, node: string): Promise<void> {
  const { store, queue, settings } = context;
  const run = await store.update(async (transaction) => {
    const head = await readHead(store, node);
    const current =
      head && (await transition(store, transaction, head, await overdueEvent(context, head))).run;
    const pauseMs = current === head?.run ? Math.min(SWEEP_AFTER_MS, settings.patienceMs / 2) : 0;
    const deadline = current?.startedAt === undefined ? Infinity : current.startedAt + current.timeoutMs;
    transaction
      .command("ZADD", BUSY_NODES, "XX", Math.min(store.now() + pauseMs, deadline), node)
      .ring("node", node);
    return current;
  });
  if (run && awaitedBy(run) === "worker") await enqueueEvaluation(queue, run);
}

async function overdueEvent({ store, presence, settings }: Context, { run }: Position): Promise<RunEvent> {
  const now = store.now();
  const awayMs = Math.min(presence.awayMs(await store.get(CONNECTIONS, run.node)), now - run.queuedAt);
  const isLate = run.startedAt !== undefined && now >= run.startedAt + run.timeoutMs;
  if (isLate && run.state === "applying") return { kind: "tick" };
  return { kind: awayMs >= settings.patienceMs || (isLate && awayMs > 0) ? "deserted" : "tick" };
}
