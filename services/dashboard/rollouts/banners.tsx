import type { VNode } from "preact";
import type { NotUndone, RolloutNode, RolloutView } from "../../../shared/protocol/api/rollouts.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { hrefs } from "../app/location.ts";
import { LeftBehindLines } from "../components/left-behind.tsx";
import { TruncatedList, NodeNames } from "../components/lists.tsx";
import { Banner } from "../components/banner.tsx";
import { FailureExcerpt } from "../runs/failure-excerpt.tsx";

/** Why a rollout stopped, which nodes failed or are left drained, and what its rollback does not undo. */
export function Banners({ rollout }: { readonly rollout: RolloutView }): VNode {
  const { state, reason, nodes, drained, notUndone, settled } = rollout;
  // A node that was rolled back still shows the failure that led to it.
  const failed = nodes.filter((node) => hasFailed(node) || (node.rolledBack && node.reason !== null));
  return (
    <>
      {(reason !== null || failed.length > 0) && (
        <Banner
          state={reason === null ? "failed" : state}
          title={reason ?? `${counted(failed.length, "node")} failed.`}
        >
          <TruncatedList items={failed} initial={2}>
            {(node) => <Failure key={node.name} node={node} headline={reason ?? ""} />}
          </TruncatedList>
        </Banner>
      )}
      {settled && drained.length > 0 && (
        <Banner state="drifted" title={`${counted(drained.length, "node")} left drained`}>
          <NodeNames names={drained} />
        </Banner>
      )}
      {notUndone.length > 0 && (
        <Banner state="drifted" title="Not undone by the rollback">
          <TruncatedList items={notUndone} initial={5}>
            {(entry) => <NotUndoneEntry key={notUndone.indexOf(entry)} entry={entry} />}
          </TruncatedList>
        </Banner>
      )}
    </>
  );
}

function hasFailed({ state }: RolloutNode): boolean {
  return state === "failed" || state === "interrupted";
}

function Failure({ node, headline }: { readonly node: RolloutNode; readonly headline: string }): VNode {
  const { name, reason, reasonRun } = node;
  return (
    <>
      {!(headline.includes(name) && headline.includes(reason ?? "")) && (
        <p>
          <a class="tag" href={hrefs.node(name)}>
            {name}
          </a>{" "}
          {reason}
        </p>
      )}
      {reasonRun !== null && <FailureExcerpt run={reasonRun} />}
    </>
  );
}

function NotUndoneEntry({ entry }: { readonly entry: NotUndone }): VNode {
  const { nodes, declarations, note, leftBehind } = entry;
  if (leftBehind) {
    return (
      <div>
        <NodeNames names={nodes} />
        <LeftBehindLines all={leftBehind} />
      </div>
    );
  }
  return (
    <p class="not-undone">
      <NodeNames names={nodes} />
      {note}
      <TruncatedList items={declarations} initial={10}>
        {(declaration) => <code key={declaration}>{declaration}</code>}
      </TruncatedList>
    </p>
  );
}
