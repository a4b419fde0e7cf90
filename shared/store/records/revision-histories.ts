import type { Commit } from "../../protocol/api/revisions.ts";
import type { Hash } from "../../protocol/hash.ts";
import { table } from "../table.ts";

export interface RevisionEvent {
  readonly by: string;
  readonly at: number;
  readonly commit?: Commit;
}

export interface Push extends RevisionEvent {
  readonly previewer?: true;
}

export interface RolloutStart extends RevisionEvent {
  readonly id: string;
}

/** Where a revision came from and went. None of it is in the revision's id, so a new commit alone moves no node. */
export interface RevisionHistory {
  /** The latest few, newest first. */
  readonly pushes: readonly Push[];
  readonly rollouts: readonly RolloutStart[];
  /** Set while only previewers have pushed it, and nobody has rolled it out. */
  readonly expiresAt?: number;
  /** When the last rollout to or from it ended, of those that retention has deleted. */
  readonly usedAt?: number;
}

/** A revision that the first release pushed has no row. */
export const REVISION_HISTORIES = table<RevisionHistory>("revision-histories");

export const NO_HISTORY: RevisionHistory = { pushes: [], rollouts: [] };

const KEPT_EVENTS = 10;

/** Previewers' pushes are counted apart, so that they displace no operator's. */
export function withPush(history: RevisionHistory, push: Push): RevisionHistory {
  const earlier = history.pushes.filter((other) => !isRepeat(push, other));
  const displaced = earlier.filter(({ previewer }) => previewer === push.previewer).slice(KEPT_EVENTS - 1);
  return { ...history, pushes: [push, ...earlier.filter((other) => !displaced.includes(other))] };
}

function isRepeat(a: Push, b: Push): boolean {
  return a.by === b.by && a.previewer === b.previewer && a.commit?.id === b.commit?.id;
}

export function withRolloutStart(history: RevisionHistory, start: RolloutStart): RevisionHistory {
  return { ...history, rollouts: [start, ...history.rollouts].slice(0, KEPT_EVENTS), expiresAt: undefined };
}

/** A previewer's word counts only for a revision that nobody else has a part in. */
export function trustedPushes({ pushes, expiresAt }: RevisionHistory): readonly Push[] {
  return expiresAt === undefined ? pushes.filter(({ previewer }) => !previewer) : pushes;
}

/** The commit that a revision stands for at some time: its last rollout's, or else its newest clean push's. */
export function commitAt(history: RevisionHistory, time = Infinity): Commit | undefined {
  const rollout = history.rollouts.find(({ at }) => at <= time);
  if (rollout) return rollout.commit;
  const commits = trustedPushes(history).flatMap(({ commit, at }) => (commit && at <= time ? [commit] : []));
  return commits.find(({ dirty }) => !dirty) ?? commits[0];
}

/** What a previewer's pushes hold in the store, by the hash of each file and revision. */
export type PushUsage = Readonly<Record<Hash, { readonly bytes: number; readonly expiresAt: number }>>;

/** By token. */
export const PUSH_USAGE = table<PushUsage>("push-usage");
