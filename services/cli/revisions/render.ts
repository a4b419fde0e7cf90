import type { Commit, RevisionSummary, RevisionView } from "../../../shared/protocol/api/revisions.ts";
import { describeCommit, shortCommit } from "../../../shared/protocol/commit.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { type Paint, plainLine, table, toSeconds } from "../support/output.ts";

const MAX_FILES = 50;

/** For a table's column. */
export function commitCell(commit: Commit | null): string {
  return commit ? shortCommit(commit) : "-";
}

/** A line of its own below a summary, or nothing. */
export function commitLine(commit: Commit | null): string[] {
  return commit ? [`Commit ${plainLine(describeCommit(commit))}`] : [];
}

export function describeRevision({ id, environment, commit }: RevisionSummary): string {
  return `${id.slice(0, 12)} in ${environment}${commit ? `, commit ${plainLine(describeCommit(commit))}` : ""}`;
}

export function revisionTable(revisions: readonly RevisionSummary[]): string {
  return table([
    ["REVISION", "ENV", "PUSHED", "BY", "ROLLED OUT", "COMMIT", "SUBJECT"],
    ...revisions.map(({ id, environment, pushedAt, by, rolledOutAt, current, commit, expiresAt }) => [
      id.slice(0, 12),
      environment,
      toSeconds(pushedAt),
      `${by ?? "-"}${expiresAt === null ? "" : " (previewer)"}`,
      `${rolledOutAt === null ? "-" : toSeconds(rolledOutAt)}${current ? " (current)" : ""}`,
      commitCell(commit),
      commit?.subject ?? "",
    ]),
  ]);
}

export function renderRevision(revision: RevisionView, paint: Paint): string {
  const { id, pushes, rollouts, files } = revision;
  const events = [
    ...rollouts.map((start) => ({ ...start, what: `rollout ${start.id}` })),
    ...pushes.map((push) => ({ ...push, what: push.previewer ? "push as previewer" : "push" })),
  ].sort((a, b) => b.at.localeCompare(a.at));
  const history = events.map(({ at, by, what, commit }) => [
    toSeconds(at),
    by,
    what,
    commit ? describeCommit(commit) : "-",
  ]);
  const hidden =
    files.length > MAX_FILES ? [`  … and ${files.length - MAX_FILES} more; --json has them all.`] : [];
  return [
    `${paint("bold", `Revision ${id}`)}\n${properties(revision)}`,
    history.length > 0 && table([["TIME", "BY", "EVENT", "COMMIT"], ...history]),
    [
      `${counted(files.length, "file")}:`,
      ...files.slice(0, MAX_FILES).map((path) => `  ${plainLine(path)}`),
      ...hidden,
    ].join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function properties({
  environment,
  current,
  commit,
  secrets,
  outdatedSecrets,
  pushedAt,
  expiresAt,
}: RevisionView): string {
  const versions = Object.entries(secrets).map(
    ([name, version]) => `${name} (version ${version}${outdatedSecrets.includes(name) ? ", outdated" : ""})`,
  );
  const values = {
    environment: `${environment}${current ? " (current)" : ""}`,
    commit: commit ? `${commit.id}${commit.dirty ? ", with uncommitted changes" : ""}` : "none",
    author: commit?.author,
    subject: commit?.subject,
    directory: commit?.directory,
    secrets: versions.join(", "),
    pushed: toSeconds(pushedAt),
    expires: expiresAt && toSeconds(expiresAt),
  };
  return table(Object.entries(values).flatMap(([name, value]) => (value ? [[`  ${name}`, value]] : [])));
}
