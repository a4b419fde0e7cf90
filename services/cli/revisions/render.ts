import type { Commit, RevisionSummary, RevisionView } from "../../../shared/protocol/api/revisions.ts";
import { describeCommit, shortCommit } from "../../../shared/protocol/commit.ts";
import { modulePrefix, splitModulePath } from "../../../shared/protocol/policy/module-files.ts";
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
  return [
    `${paint("bold", `Revision ${id}`)}\n${properties(revision)}`,
    history.length > 0 && table([["TIME", "BY", "EVENT", "COMMIT"], ...history]),
    fileList(files),
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** A module has one line, so that it does not crowd out the policy's own files. */
function fileList(files: readonly string[]): string {
  const modules = files.map((path) => splitModulePath(path)?.module);
  const own = files.filter((_, index) => modules[index] === undefined);
  const hidden = own.length > MAX_FILES ? [`… and ${own.length - MAX_FILES} more; --json has them all.`] : [];
  const summaries = [...new Set(modules)].flatMap((name) =>
    name ? `${modulePrefix(name)} (${counted(modules.filter((each) => each === name).length, "file")})` : [],
  );
  const lines = [...own.slice(0, MAX_FILES).map(plainLine), ...hidden, ...summaries];
  return [`${counted(files.length, "file")}:`, ...lines.map((line) => `  ${line}`)].join("\n");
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
