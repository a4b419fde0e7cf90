import type { Commit } from "./api/revisions.ts";

/** In characters. A longer author or subject is cut. */
const COMMIT_TEXT_LENGTH = 200;

/** Such as `3f2a9c1d0b7e`, or `3f2a9c1d0b7e-dirty`. It holds no text of a user's. */
export function shortCommit({ id, dirty }: Commit): string {
  return `${id.slice(0, 12)}${dirty ? "-dirty" : ""}`;
}

/** Such as `3f2a9c1d0b7e Open port 443 (Ada Lovelace)`. */
export function describeCommit(commit: Commit): string {
  return [shortCommit(commit), commit.subject, commit.author && `(${commit.author})`]
    .filter(Boolean)
    .join(" ");
}

/** Whoever wrote a commit chose its texts, so each is made one short line that cannot control a terminal. */
export function printableCommit({ id, author, subject, directory, dirty }: Commit): Commit {
  return {
    id,
    author: printable(author),
    subject: printable(subject),
    directory: printable(directory),
    dirty,
  };
}

function printable(text: string): string {
  const line = text.replace(/\s+/g, " ").replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}]/gu, "\ufffd");
  const characters = Array.from(line.trim());
  if (characters.length <= COMMIT_TEXT_LENGTH) return characters.join("");
  return `${characters.slice(0, COMMIT_TEXT_LENGTH - 1).join("")}…`;
}
