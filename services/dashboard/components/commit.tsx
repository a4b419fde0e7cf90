import type { VNode } from "preact";
import type { Commit } from "../../../shared/protocol/api/revisions.ts";
import { shortCommit } from "../../../shared/protocol/commit.ts";

/** For a page's heading. */
export function CommitName({ commit }: { readonly commit: Commit }): VNode {
  return (
    <span class="commit">
      commit <code title={commit.id}>{shortCommit(commit)}</code> <bdi>{commit.subject}</bdi> (
      <bdi>{commit.author}</bdi>)
    </span>
  );
}
