import { type AnyReleasePreview, completeView } from "../../../shared/preview/first-release.ts";
import type {
  PreviewSummary,
  PreviewView,
  StartDriftBody,
  StartPreviewBody,
} from "../../../shared/protocol/api/previews.ts";
import { SECOND } from "../../../shared/protocol/duration.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { type Client, isUnknownKey, path } from "../fleet/client.ts";
import { printProgress, printWarning } from "../support/output.ts";
import { cancellingOnSignal } from "./interruption.ts";

const PROGRESS_EVERY_MS = 3 * SECOND;

export function requestPreview(client: Client, body: StartPreviewBody): Promise<PreviewView> {
  return awaitStarted(client, startPreview(client, body));
}

async function startPreview(client: Client, { diff, ...body }: StartPreviewBody): Promise<PreviewSummary> {
  try {
    return await client.post<PreviewSummary>("/v1/previews", { ...body, diff });
  } catch (error) {
    if (!isUnknownKey(error, "diff")) throw error;
    if (diff) printWarning("No diffs are shown, since the server is of an earlier release.");
    return client.post<PreviewSummary>("/v1/previews", body);
  }
}

export function requestDrift(client: Client, body: StartDriftBody): Promise<PreviewView> {
  return awaitStarted(client, client.post("/v1/drift", body));
}

function awaitStarted(client: Client, started: Promise<PreviewSummary>): Promise<PreviewView> {
  const starting = started.then(({ id }) => [id]);
  return cancellingOnSignal(client, starting, ([id = ""]) => awaitPreview(client, id));
}

/** Waits until a preview is done, and prints its progress if that takes a while. */
export async function awaitPreview(client: Client, id: string): Promise<PreviewView> {
  let printed: string | undefined;
  for (;;) {
    const view = await client.poll<AnyReleasePreview>(path`/v1/previews/${id}`, {
      waitMs: PROGRESS_EVERY_MS,
    });
    if (view.state === "done") return completeView(view);
    if (view.cancelledBy) throw new UserError(`The preview was cancelled by ${view.cancelledBy}.`);
    if (view.state === "failed") throw new UserError(`The preview failed. ${view.reason}`);
    const progress = progressOf(view);
    if (progress !== printed) printProgress(progress);
    printed = progress;
  }
}

function progressOf({ state, evaluated, total }: AnyReleasePreview): string {
  if (state === "observing") return `Waiting for ${counted(total, "node")} to observe…`;
  if (evaluated === 0) return "Waiting for a worker…";
  return `Evaluated ${evaluated.toLocaleString("en-US")} of ${counted(total, "node")}…`;
}
