import { timestamp } from "../../../shared/protocol/api/common.ts";
import type { RolloutSummary } from "../../../shared/protocol/api/rollouts.ts";
import { DAY, MINUTE, SECOND } from "../../../shared/protocol/duration.ts";
import { messageOf } from "../../../shared/protocol/errors.ts";
import { type Notice, NOTICES } from "../../../shared/store/records/rollouts.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import type { Context } from "../context.ts";

const TIMEOUT_MS = 5 * SECOND;
const LONGEST_PAUSE_MS = 10 * MINUTE;
const GIVE_UP_AFTER_MS = DAY;

/** Delivers each notice at least once. A rollout's notices go in order. */
export async function deliverNotices(context: Context, url: string): Promise<void> {
  const notices = [...(await context.store.all(NOTICES))].sort(([, a], [, b]) => b.at - a.at);
  const oldestOfEach = new Map(notices.map(([id, { rollout }]) => [rollout.id, id]));
  await Promise.all([...oldestOfEach.values()].map((id) => deliver(context, url, id)));
}

async function deliver({ store, log }: Context, url: string, id: string): Promise<void> {
  const row = await store.read(NOTICES, id);
  const notice = row.value;
  if (notice === undefined || notice.dueAt > store.now()) return;
  const claimed = { ...notice, attempts: notice.attempts + 1, dueAt: store.now() + 2 * TIMEOUT_MS };
  if (!(await store.commit(new Transaction().replace(row, claimed)))) return;

  const failure = await post(url, id, notice);
  // The address is left out, since it often holds a key.
  if (failure) log.warn({ rollout: notice.rollout.id }, `The webhook was not delivered: ${failure}.`);
  const transaction = new Transaction().expect({ ...row, text: JSON.stringify(claimed) });
  const pauseMs = Math.min(SECOND * 2 ** notice.attempts, LONGEST_PAUSE_MS);
  const isOver = failure === undefined || store.now() - notice.at > GIVE_UP_AFTER_MS;
  await store.commit(
    isOver
      ? transaction.delete(NOTICES, id)
      : transaction.put(NOTICES, id, { ...claimed, dueAt: store.now() + pauseMs }),
  );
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

/** Chat services show this field. A reason can quote a node, so their markup is escaped. */
function textOf({ id, environment, state, reason, counts }: RolloutSummary): string {
  const tally = `${counts.changed} changed, ${counts.failed} failed, ${counts.unreachable} unreachable, of ${counts.total}`;
  const text = `Rollout ${id} in ${environment}: ${state.replace("_", " ")} (${tally}). ${reason ?? ""}`;
  return text.trim().replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
