import { sha256 } from "../../../shared/protocol/hash.ts";
import type { RunRequest } from "../../../shared/protocol/run.ts";
import { mapConcurrently } from "../../../shared/service/concurrency.ts";
import { CONNECTIONS } from "../../../shared/store/records/presence.ts";
import { type Schedule, SCHEDULES } from "../../../shared/store/records/schedules.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import type { Context } from "../context.ts";
import { DEFAULT_RUN_TIMEOUT_MS, queueRun } from "../runs/queueing.ts";
import { coveredNames } from "./nodes.ts";
import { isDue, lastTurn } from "./turns.ts";

/** Queues a run for each node whose turn has come. One that is away, busy or locked misses that turn. */
export async function serveTurns(context: Context, name: string): Promise<void> {
  const { store, presence } = context;
  const row = await store.read(SCHEDULES, name);
  const schedule = row.value;
  const now = store.now();
  if (schedule === undefined || schedule.paused) return;

  const fleet = await context.configurations.current();
  const due = await coveredNames(
    store,
    schedule,
    fleet.filter((node) => isDue(schedule, node.name, now)),
  );
  const connections = await store.getMany(CONNECTIONS, due);
  const present = due.filter((_, at) => presence.isConnected(connections[at]));
  await mapConcurrently(present, 16, (node) =>
    queueRun(context, turnRequest(schedule, node, now), { onlyIfIdle: true }),
  );
  await store.commit(new Transaction().replace(row, { ...schedule, servedTo: now }));
}

/** It names no revision, so the node keeps its assigned one. Its id follows from the turn, so a tick may be repeated. */
function turnRequest(schedule: Schedule, node: string, now: number): RunRequest {
  const { name, dryRun } = schedule;
  return {
    id: sha256(`${name}/${node}/${lastTurn(schedule, node, now)}`).slice(0, 16),
    node,
    task: dryRun ? { kind: "dry-run" } : { kind: "converge", allowReboot: false },
    by: `schedule:${name}`,
    schedule: name,
    bulk: true,
    timeoutMs: DEFAULT_RUN_TIMEOUT_MS,
  };
}
