import type { PreviewNode, PreviewView } from "../../../shared/protocol/api/previews.ts";
import type { Commit } from "../../../shared/protocol/api/revisions.ts";
import { DAY, MINUTE } from "../../../shared/protocol/duration.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import { newId } from "../../../shared/protocol/ids.ts";
import type { TakeBack } from "../../../shared/protocol/run.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { markDue } from "../../../shared/store/due-set.ts";
import type { Jobs } from "../../../shared/store/jobs.ts";
import type { Notifier } from "../../../shared/store/notifier.ts";
import { audit, revisionDetail } from "../../../shared/store/records/audit.ts";
import { batchesOf, type Preview, PREVIEWS } from "../../../shared/store/records/previews.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import { HttpError } from "../http/errors.ts";
import { enqueueBatches, nextCheckOf } from "./due.ts";
import { type PreviewReader, viewPreview, viewPreviewNodes } from "./views.ts";

export interface PreviewRequest {
  /** Left out for a drift report. */
  readonly revision?: Hash;
  readonly commit?: Commit;
  /** When its revision expires. The preview ends then too, or it would keep that stored. */
  readonly expiresAt?: number;
  readonly environment: string;
  readonly nodes: readonly string[];
  readonly by: string;
  readonly diff?: boolean;
  readonly takesBack?: TakeBack;
  readonly live?: boolean;
  /** How long the nodes of a live preview have to observe. */
  readonly timeoutMs?: number;
}

interface Dependencies extends PreviewReader {
  readonly jobs: Jobs;
  readonly notifier: Notifier;
}

const BATCH_NODES = 50;
const KEPT_MS = DAY;
const DEFAULT_TIMEOUT_MS = 5 * MINUTE;

/** How the routes and rollouts start previews and read their results. */
export class Previews {
  constructor(private readonly deps: Dependencies) {}

  /** Stores a preview and queues its work. From then on it needs no particular controller or worker. */
  async start(request: PreviewRequest): Promise<Preview> {
    const { store, jobs } = this.deps;
    const preview = newPreview(request, store.now());
    const { id, by, environment, revision, commit, total } = preview;
    const transaction = new Transaction().put(PREVIEWS, id, preview);
    for (let batch = 0; batch < preview.batches; batch++) {
      const nodes = request.nodes.slice(batch * BATCH_NODES, (batch + 1) * BATCH_NODES);
      transaction.put(batchesOf(id), String(batch), nodes);
    }
    if (preview.live) {
      const detail =
        revision === undefined ? `drift of ${counted(total, "node")}` : revisionDetail(revision, total);
      audit(transaction, { by, action: "preview.live", subject: id, environment, detail, commit });
    }
    markDue(transaction, "preview", id, nextCheckOf(preview, store.now()));
    await store.commit(transaction);
    if (preview.state === "evaluating") await enqueueBatches(store, jobs, preview);
    return preview;
  }

  async find(id: string): Promise<Preview> {
    const preview = await this.deps.store.get(PREVIEWS, id);
    if (preview === undefined) throw new HttpError(404, `There is no preview '${id}'; it may have expired.`);
    return preview;
  }

  /** Workers drop its batches as they see this, and its due work cancels the dry runs of a live one. */
  cancel(id: string, by: string): Promise<Preview> {
    const { store } = this.deps;
    return store.update(async (transaction) => {
      const row = await store.read(PREVIEWS, id);
      if (row.value === undefined || hasEnded(row.value))
        throw new HttpError(409, `Preview ${id} has ended already.`);
      const preview: Preview = {
        ...row.value,
        state: "failed",
        reason: `Cancelled by ${by}.`,
        cancelledBy: by,
      };
      markDue(transaction.replace(row, preview).notify("preview", id), "preview", id);
      if (preview.live)
        audit(transaction, { by, action: "preview.cancel", subject: id, environment: preview.environment });
      return preview;
    });
  }

  /** The preview once it is done or has failed, or as it is when the time is up. */
  waitFor(id: string, waitMs: number): Promise<Preview> {
    return this.deps.notifier.watch("preview", id, waitMs, () => this.find(id), hasEnded);
  }

  view(preview: Preview): Promise<PreviewView> {
    return viewPreview(this.deps, preview);
  }

  /** Each node's outcome, in the order in which the preview was given them. */
  nodes(preview: Preview): Promise<PreviewNode[]> {
    return viewPreviewNodes(this.deps.store, preview);
  }
}

function hasEnded({ state }: Preview): boolean {
  return state === "done" || state === "failed";
}

function newPreview(request: PreviewRequest, now: number): Preview {
  const { revision, commit, environment, by, nodes, live, timeoutMs = DEFAULT_TIMEOUT_MS } = request;
  const firstState = live ? "observing" : "evaluating";
  return {
    id: newId(),
    state: nodes.length === 0 ? "done" : firstState,
    revision,
    commit,
    environment,
    by,
    diff: request.diff || undefined,
    takesBack: request.takesBack,
    total: nodes.length,
    batches: Math.ceil(nodes.length / BATCH_NODES),
    evaluated: 0,
    startedAt: now,
    progressedAt: now,
    expiresAt: Math.min(now + KEPT_MS, request.expiresAt ?? Infinity),
    live: live ? { asked: 0, observed: 0, timeoutMs } : undefined,
  };
}
