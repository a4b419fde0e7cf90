import { timestamp } from "../../../shared/protocol/api/common.ts";
import type { RolloutSummary } from "../../../shared/protocol/api/rollouts.ts";
import { shortCommit } from "../../../shared/protocol/commit.ts";
import { DAY, SECOND } from "../../../shared/protocol/duration.ts";
import { messageOf } from "../../../shared/protocol/errors.ts";
import type { Log } from "../../../shared/support/log.ts";
import type { Stoppable } from "../../../shared/support/repeat.ts";
import { markDue } from "../../../shared/store/due-set.ts";
import type { Jobs } from "../../../shared/store/jobs.ts";
import { WEBHOOK_QUEUE } from "../../../shared/store/queues.ts";
import { type Notice, NOTICES, type Rollout } from "../../../shared/store/records/rollouts.ts";
import type { Store } from "../../../shared/store/store.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import type { NextDue } from "../background/due-work.ts";
import { summarizeRollout } from "./views.ts";

const TIMEOUT_MS = 5 * SECOND;
const GIVE_UP_AFTER_MS = DAY;
const REQUEUE_AFTER_MS = 10 * SECOND;

class DeliveryError extends Error {}

/** Stores a notice of the rollout's state, if that is one which the webhook is told of. */
export function putNotice(transaction: Transaction, rollout: Rollout): void {
  if (rollout.state === "running" || rollout.state === "paused") return;
  const notice = { rollout: summarizeRollout(rollout), at: rollout.updatedAt };
  transaction.put(NOTICES, `${rollout.id}-${rollout.fence}`, notice);
  markDue(transaction, "webhook", "notices");
}

/** Keeps a job queued for each rollout that has notices, and deletes the notices that are too old. */
export async function checkNotices(store: Store, jobs: Jobs, log: Log): Promise<NextDue> {
  const rollouts = new Set<string>();
  const transaction = new Transaction();
  for (const [id, { rollout, at }] of await store.all(NOTICES)) {
    if (store.now() - at <= GIVE_UP_AFTER_MS) rollouts.add(rollout.id);
    else {
      transaction.delete(NOTICES, id);
      log.warn({ rollout: rollout.id }, "The webhook was not delivered within a day, and is dropped.");
    }
  }
  await store.commit(transaction);
  if (rollouts.size === 0) return undefined;
  await jobs.addAll(
    WEBHOOK_QUEUE,
    [...rollouts].map((id) => ({ name: "notices", data: { rollout: id }, id })),
  );
  return store.now() + REQUEUE_AFTER_MS;
}

/** Takes the jobs that post notices. */
export function startWebhook(store: Store, jobs: Jobs, url: string, log: Log): Promise<Stoppable> {
  return jobs.consume(WEBHOOK_QUEUE, ({ data }) => deliverNotices(store, url, data.rollout), {
    concurrency: 16,
    log,
    onFailure: (error, job) => {
      // The address is left out, since it often holds a key.
      if (error instanceof DeliveryError)
        log.warn(job?.data, `The webhook was not delivered: ${error.message}.`);
      else log.warn(job?.data, `a job failed, and will be queued again: ${error.message}`);
    },
  });
}

/** Posts a rollout's notices in order, each at least once. It throws at the first failure, so that the job is retried. */
async function deliverNotices(store: Store, url: string, rollout: string): Promise<void> {
  for (let next; (next = await oldestNotice(store, rollout));) {
    const [id, notice] = next;
    const failure = await post(url, id, notice);
    if (failure !== undefined) throw new DeliveryError(failure);
    await store.commit(new Transaction().delete(NOTICES, id));
  }
}

async function oldestNotice(
  store: Store,
  rollout: string,
): Promise<[id: string, notice: Notice] | undefined> {
  const notices = [...(await store.all(NOTICES))].filter(([, notice]) => notice.rollout.id === rollout);
  return notices.sort(([, a], [, b]) => a.at - b.at)[0];
}

/** Why it failed, if it did. */
async function post(url: string, id: string, { rollout, at }: Notice): Promise<string | undefined> {
  const body = { id, event: `rollout.${rollout.state}`, at: timestamp(at), text: textOf(rollout), rollout };
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ ...body, rollout: { ...rollout, options: undefined } }),
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await response.body?.cancel();
    return response.ok ? undefined : `it answered with HTTP status ${response.status}`;
  } catch (error) {
    return messageOf(error instanceof Error ? (error.cause ?? error) : error);
  }
}

/** Chat services show this field. A reason can quote a node, so their markup is escaped; a commit's subject is left out. */
function textOf({ id, commit, environment, state, reason, counts }: RolloutSummary): string {
  const tally = `${counts.changed} changed, ${counts.failed} failed, ${counts.unreachable} unreachable, of ${counts.total}`;
  const origin = commit ? ` of commit ${shortCommit(commit)}` : "";
  const text = `Rollout ${id}${origin} in ${environment}: ${state.replace("_", " ")} (${tally}). ${reason ?? ""}`;
  return text.trim().replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
