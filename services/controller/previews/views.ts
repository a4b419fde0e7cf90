import { onePerSite } from "../../../shared/preview/findings.ts";
import { groupsOf } from "../../../shared/preview/groups.ts";
import { massRemovalOn } from "../../../shared/preview/mass-removal.ts";
import { regroup } from "../../../shared/preview/merging.ts";
import { HOSTNAME } from "../../../shared/preview/own-name.ts";
import { leftBehindOn, sectionsOf } from "../../../shared/preview/sections.ts";
import { timestamp } from "../../../shared/protocol/api/common.ts";
import type { PreviewNode, PreviewSummary, PreviewView } from "../../../shared/protocol/api/previews.ts";
import {
  type BatchFindings,
  type NodeOutcome,
  type Preview,
  type PreviewFindings,
  unobservedOf,
  nodeOutcomesOf,
} from "../../../shared/store/records/previews.ts";
import type { Store } from "../../../shared/store/store.ts";
import { HttpError } from "../http/errors.ts";

export interface PreviewReader {
  readonly store: Store;
  readonly previewFindings: PreviewFindings;
}

const BATCHES_AT_ONCE = 4;

export function summarizePreview(preview: Preview): PreviewSummary {
  const { id, state, reason = null, revision = null, environment, by, total, evaluated } = preview;
  const times = { startedAt: timestamp(preview.startedAt), expiresAt: timestamp(preview.expiresAt) };
  return {
    id,
    state,
    reason,
    cancelledBy: preview.cancelledBy ?? null,
    revision,
    commit: preview.commit ?? null,
    environment,
    by,
    live: preview.live !== undefined,
    diff: preview.diff ?? false,
    total,
    evaluated,
    ...times,
  };
}

export async function viewPreview(
  { store, previewFindings }: PreviewReader,
  preview: Preview,
): Promise<PreviewView> {
  const nodes = await readNodeOutcomes(store, preview);
  const {
    groups,
    leftBehind = [],
    warnings,
  } = await joinBatches(previewFindings, preview.id, finishedBatches(preview));
  const tally = { error: 0, changed: 0, "may-change": 0, unchanged: 0, unknown: 0 };
  for (const { outcome } of nodes) tally[outcome]++;
  const [sections, staying] = [sectionsOf(groups), leftBehindOn(leftBehind)];
  return {
    ...summarizePreview(preview),
    tally,
    sections,
    groups: groupsOf(groups),
    hostnames: hostnamesIn([sections, staying], nodes),
    leftBehind: staying,
    massRemoval: massRemovalOn(nodes) ?? null,
    withoutLedger: namesWith(nodes, "withoutLedger"),
    lostLedger: namesWith(nodes, "lostLedger"),
    outdated: namesWith(nodes, "outdated"),
    warnings,
    snapshots: snapshotAges(nodes),
    unobserved: preview.state === "done" && preview.live ? await unobservedNodes(store, preview) : [],
  };
}

export async function viewPreviewNodes(store: Store, preview: Preview): Promise<PreviewNode[]> {
  return (await readNodeOutcomes(store, preview)).map(
    ({ name, outcome, signature, snapshotAt, massRemoval }) => ({
      name,
      outcome,
      signature,
      snapshotAt: snapshotAt === undefined ? null : timestamp(snapshotAt),
      massRemoval,
    }),
  );
}

function namesWith(nodes: readonly NodeOutcome[], flag: keyof NodeOutcome): string[] {
  return nodes.flatMap((node) => (node[flag] ? node.name : [])).sort();
}

function finishedBatches({ state, batches }: Preview): number[] {
  return Array.from({ length: state === "done" ? batches : 0 }, (_, batch) => batch);
}

async function readNodeOutcomes(store: Store, preview: Preview): Promise<NodeOutcome[]> {
  const batches = await store.getMany(nodeOutcomesOf(preview.id), finishedBatches(preview).map(String));
  return batches.flatMap((nodes) => nodes ?? expired(preview.id));
}

/** Joins half by half, reading in between, so that a large preview neither fills memory nor holds up other requests. */
async function joinBatches(
  findings: PreviewFindings,
  id: string,
  batches: readonly number[],
): Promise<BatchFindings> {
  const half = batches.length >> 1;
  const parts =
    batches.length > BATCHES_AT_ONCE
      ? [
          await joinBatches(findings, id, batches.slice(0, half)),
          await joinBatches(findings, id, batches.slice(half)),
        ]
      : await Promise.all(
          batches.map(async (batch) => (await findings.read({ preview: id, batch })) ?? expired(id)),
        );
  return {
    groups: regroup(parts.flatMap(({ groups }) => groups)),
    leftBehind: regroup(parts.flatMap(({ leftBehind = [] }) => leftBehind)),
    warnings: onePerSite(parts.flatMap(({ warnings }) => warnings)),
  };
}

function expired(id: string): never {
  throw new HttpError(404, `Preview ${id} has expired.`);
}

function hostnamesIn(findings: unknown, nodes: readonly NodeOutcome[]): Record<string, string> {
  const named = nodes.flatMap(({ name, hostname }) =>
    hostname === undefined ? [] : [[name, hostname] as const],
  );
  return named.length > 0 && JSON.stringify(findings).includes(HOSTNAME) ? Object.fromEntries(named) : {};
}

function snapshotAges(nodes: readonly NodeOutcome[]): PreviewView["snapshots"] {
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
