import { diagnosticSite } from "../../../shared/preview/findings.ts";
import { type Group, regroup } from "../../../shared/preview/grouping.ts";
import type {
  PreviewGroup,
  PreviewNode,
  PreviewSummary,
  PreviewView,
} from "../../../shared/protocol/api/previews.ts";
import { mapConcurrently } from "../../../shared/service/concurrency.ts";
import {
  type BatchResult,
  type NodeVerdict,
  type Preview,
  PREVIEWS,
  readBatchResult,
  unobservedOf,
} from "../../../shared/store/previews.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Context } from "../context.ts";
import { HttpError } from "../http/errors.ts";
import { timestamp } from "../runs/views.ts";

export async function findPreview(store: Store, id: string): Promise<Preview> {
  const preview = await store.get(PREVIEWS, id);
  if (preview === undefined) throw new HttpError(404, `There is no preview '${id}'; it may have expired.`);
  return preview;
}

/** The preview once it is done or has failed, or as it is when the time is up. */
export function awaitPreview({ store, doorbell }: Context, id: string, waitMs: number): Promise<Preview> {
  const hasEnded = ({ state }: Preview): boolean => state === "done" || state === "failed";
  return doorbell.watch("preview", id, waitMs, () => findPreview(store, id), hasEnded);
}

export function summarizePreview(preview: Preview): PreviewSummary {
  const { id, state, reason = null, revision, environment, by, total, evaluated } = preview;
  const times = { startedAt: timestamp(preview.startedAt), expiresAt: timestamp(preview.expiresAt) };
  return {
    id,
    state,
    reason,
    revision,
    environment,
    by,
    live: preview.live !== undefined,
    total,
    evaluated,
    ...times,
  };
}

export async function viewPreview(store: Store, preview: Preview): Promise<PreviewView> {
  const results = await readResults(store, preview);
  const nodes = results.flatMap((result) => result.nodes);
  // Groups are listed in this order.
  const tally = { error: 0, changed: 0, "may-change": 0, unchanged: 0, unknown: 0 };
  for (const { outcome } of nodes) tally[outcome]++;
  const rank = ({ outcome }: Group): number => Object.keys(tally).indexOf(outcome);
  const groups = regroup(results.flatMap((result) => result.groups));
  const warnings = results.flatMap((result) => result.warnings);
  return {
    ...summarizePreview(preview),
    tally,
    groups: groups.sort((a, b) => rank(a) - rank(b) || b.nodes.length - a.nodes.length).map(viewGroup),
    warnings: [...new Map(warnings.map((warning) => [diagnosticSite(warning), warning])).values()],
    snapshots: snapshotAges(nodes),
    unobserved: preview.state === "done" && preview.live ? await unobservedNodes(store, preview) : [],
  };
}

/** Each node's outcome, in the order that the preview was given them. */
export async function previewNodes(store: Store, preview: Preview): Promise<PreviewNode[]> {
  return (await readResults(store, preview))
    .flatMap((result) => result.nodes)
    .map((node) => ({
      ...node,
      snapshotAt: node.snapshotAt === undefined ? null : timestamp(node.snapshotAt),
    }));
}

function readResults(store: Store, { id, state, batches }: Preview): Promise<BatchResult[]> {
  const all = Array.from({ length: state === "done" ? batches : 0 }, (_, batch) => batch);
  return mapConcurrently(all, 8, async (batch) => {
    const result = await readBatchResult(store, { preview: id, batch });
    if (result === undefined) throw new HttpError(404, `Preview ${id} has expired.`);
    return result;
  });
}

function viewGroup({ outcome, nodes, findings, varies }: Group): PreviewGroup {
  const found = findings.map(({ finding }) => finding);
  return {
    outcome,
    nodes: nodes.toSorted(),
    steps: found.flatMap((finding) => ("step" in finding ? [finding.step] : [])),
    unmanaged: found.flatMap((finding) => ("unmanaged" in finding ? [finding.unmanaged] : [])),
    diagnostics: found.flatMap((finding) => ("error" in finding ? [finding.error] : [])),
    varies,
  };
}

function snapshotAges(nodes: readonly NodeVerdict[]): PreviewView["snapshots"] {
  const taken = nodes
    .flatMap(({ name, snapshotAt }) => (snapshotAt === undefined ? [] : [{ name, at: snapshotAt }]))
    .sort((a, b) => a.at - b.at);
  const [oldest, newest] = [taken[0], taken.at(-1)];
  if (!oldest || !newest) return null;
  return { oldestAt: timestamp(oldest.at), newestAt: timestamp(newest.at), oldestNode: oldest.name };
}

async function unobservedNodes(store: Store, { id }: Preview): Promise<PreviewView["unobserved"]> {
  const byReason = new Map<string, string[]>();
  for (const [node, reason] of await store.all(unobservedOf(id))) {
    const nodes = byReason.get(reason) ?? [];
    byReason.set(reason, nodes);
    nodes.push(node);
  }
  return [...byReason].map(([reason, nodes]) => ({ reason, nodes: nodes.sort() }));
}
