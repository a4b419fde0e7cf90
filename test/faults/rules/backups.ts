import { isFinal } from "../../../shared/protocol/run.ts";
import type { Backup, Contents, History } from "../history.ts";

/** Whatever becomes of a backup, its file is the earlier one or a new one that restores. */
export function* backupsRestore(history: History) {
  for (const backup of history.backups) {
    const { name, outcome, wroteFile, restored, restoreError } = backup;
    if (outcome === "finished" && !wroteFile) yield `${name} finished, and wrote nothing`;
    if (restoreError !== undefined)
      yield `${name} (${outcome}) left a file that does not restore: ${restoreError}`;
    if (!restored) continue;
    const problems = [
      ...restored.broken,
      ...omissions(history, backup, restored),
      ...unfinishedWork(restored),
    ];
    for (const problem of problems) yield `${name}, restored: ${problem}`;
  }
}

/** A backup has all that was acknowledged before it began, and of later edits none without those before it. */
function* omissions(history: History, { before }: Backup, restored: Contents) {
  const { acknowledgedTags, seenEnded, schedules, contents, keepRuns, runs } = history;
  const tags = new Set(restored.nodes.flatMap((node) => node.tags));
  const due = Math.max(
    before.tags,
    acknowledgedTags.findLastIndex(({ tag }) => tags.has(tag)),
  );
  const lost = acknowledgedTags.slice(0, due).find(({ tag }) => !tags.has(tag));
  if (lost) yield `${lost.node} lacks the tag ${lost.tag}`;
  if (restored.secretVersion < before.secretVersion)
    yield `version ${before.secretVersion} of the secret is missing`;
  for (const { name } of schedules)
    if (!restored.schedules.includes(name)) yield `schedule ${name} is missing`;
  for (const id of before.rollouts)
    if (!restored.rollouts.some((rollout) => rollout.id === id)) yield `rollout ${id} is missing`;

  const ended = new Set(before.endedRuns);
  for (const { id, state } of restored.runs)
    if (ended.has(id) && state !== seenEnded.get(id)) yield `run ${id} is ${state}, not ${seenEnded.get(id)}`;
  for (const { name } of contents.nodes) {
    const had = runs.filter(({ id, node }) => node === name && ended.has(id)).length;
    const has = restored.runs.filter(({ node }) => node === name).length;
    if (!restored.nodes.some((node) => node.name === name)) yield `${name} is missing`;
    else if (has < Math.min(had, keepRuns)) yield `${name} has only ${has} runs`;
  }
}

/** Nothing goes on by itself in a restored fleet. */
function* unfinishedWork({ runs, rollouts, nodes }: Contents) {
  for (const { id, state } of runs) if (!isFinal(state)) yield `run ${id} is still ${state}`;
  for (const { id, state } of rollouts) if (state === "running") yield `rollout ${id} is still running`;
  for (const { name, queue } of nodes) if (queue.length > 0) yield `${name} still has a queue`;
}
