import { DAY, MINUTE } from "../../../shared/protocol/duration.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import { newId } from "../../../shared/protocol/ids.ts";
import { audit, revisionDetail } from "../../../shared/store/records/audit.ts";
import {
  batchesOf,
  enqueueBatches,
  type Preview,
  PREVIEWS,
  PREVIEWS_DUE,
} from "../../../shared/store/records/previews.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import type { Context } from "../context.ts";

export interface PreviewRequest {
  readonly revision: Hash;
  readonly environment: string;
  readonly nodes: readonly string[];
  readonly by: string;
  readonly live?: boolean;
  /** How long the nodes of a live preview have to observe. */
  readonly timeoutMs?: number;
}

const BATCH_NODES = 50;
const KEPT_MS = DAY;
const DEFAULT_TIMEOUT_MS = 5 * MINUTE;

/** Stores a preview and sets it going. From then on it needs no particular controller or worker. */
export async function startPreview(
  { store, previewQueue }: Context,
  request: PreviewRequest,
): Promise<Preview> {
  const preview = newPreview(request, store.now());
  const { id, by, environment, revision, total } = preview;
  const transaction = new Transaction().put(PREVIEWS, id, preview).command("ZADD", PREVIEWS_DUE, 0, id);
  for (let batch = 0; batch < preview.batches; batch++) {
    const nodes = request.nodes.slice(batch * BATCH_NODES, (batch + 1) * BATCH_NODES);
    transaction.put(batchesOf(id), String(batch), nodes);
  }
  if (preview.live) {
    const detail = revisionDetail(revision, total);
    audit(transaction, { by, action: "preview.live", subject: id, environment, detail });
  }
  await store.commit(transaction);
  if (preview.state === "evaluating") await enqueueBatches(store, previewQueue, preview);
  return preview;
}

function newPreview(request: PreviewRequest, now: number): Preview {
  const { revision, environment, by, nodes, live, timeoutMs = DEFAULT_TIMEOUT_MS } = request;
  const firstState = live ? "observing" : "evaluating";
  return {
    id: newId(),
    state: nodes.length === 0 ? "done" : firstState,
    revision,
    environment,
    by,
    total: nodes.length,
    batches: Math.ceil(nodes.length / BATCH_NODES),
    evaluated: 0,
    startedAt: now,
    progressedAt: now,
    expiresAt: now + KEPT_MS,
    live: live ? { asked: 0, observed: 0, timeoutMs } : undefined,
  };
}
