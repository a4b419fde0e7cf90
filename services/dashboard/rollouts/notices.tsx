import type { VNode } from "preact";
import type { NotUndone, RolloutNode, RolloutView } from "../../../shared/protocol/api/rollouts.ts";
import { hrefs } from "../app/location.ts";
import { FirstFew, NodeNames } from "../parts/lists.tsx";
import { Notice } from "../parts/notice.tsx";
import { counted } from "../parts/words.ts";
import { Trouble } from "../runs/trouble.tsx";

/** What someone must know before all else: why it stopped, where, and what it leaves behind. */
export function Notices({ rollout }: { readonly rollout: RolloutView }): VNode {
  const { state, reason, nodes, drained, notUndone, settled } = rollout;
  // A node that was restored still tells why that was needed.
  const failed = nodes.filter((node) => hasFailed(node) || (node.rolledBack && node.reason !== null));
  return (
    <>
      {(reason !== null || failed.length > 0) && (
        <Notice
          state={reason === null ? "failed" : state}
          title={reason ?? `${counted(failed.length, "node")} failed.`}
        >
          <FirstFew items={failed} few={2}>
            {(node) => <Failure key={node.name} node={node} headline={reason ?? ""} />}
          </FirstFew>
        </Notice>
      )}
      {settled && drained.length > 0 && (
        <Notice state="drifted" title={`${counted(drained.length, "node")} left drained`}>
          <NodeNames names={drained} />
        </Notice>
      )}
      {notUndone.length > 0 && (
        <Notice state="drifted" title="The rollback leaves this in place">
          <FirstFew items={notUndone} few={5}>
            {(leftover) => <Leftover key={leftover.nodes[0]} leftover={leftover} />}
          </FirstFew>
        </Notice>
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
      {reasonRun !== null && <Trouble run={reasonRun} />}
    </>
  );
}

function Leftover({ leftover: { nodes, declarations, note } }: { readonly leftover: NotUndone }): VNode {
  return (
    <p class="leftover">
      <NodeNames names={nodes} />
      {note}
      <FirstFew items={declarations} few={10}>
        {(declaration) => <code key={declaration}>{declaration}</code>}
      </FirstFew>
    </p>
  );
}
