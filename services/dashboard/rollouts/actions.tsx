import type { VNode } from "preact";
import type { RolloutAction, RolloutView } from "../../../shared/protocol/api/rollouts.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { type Api, url } from "../data/api.ts";
import { Action } from "../components/action.tsx";

/** The buttons that apply in the rollout's state. */
export function RolloutActions({ rollout }: { readonly rollout: RolloutView }): VNode {
  const { id, state, rollback, counts } = rollout;
  const does = (action: RolloutAction) => (api: Api) => api.send("POST", url`/v1/rollouts/${id}/${action}`);
  const isOpen = state === "running" || state === "paused" || state === "halted";
  return (
    <>
      {isOpen && (
        <Action label="Abort" question="Abort this rollout?" kind="danger" perform={does("abort")}>
          No further node is changed, and it cannot be resumed. Nodes that have the new revision keep it.
        </Action>
      )}
      {state === "running" && <Action label="Pause" perform={does("pause")} />}
      {state === "halted" && (
        <Action label="Resume" question="Continue past the failures?" perform={does("resume")}>
          The failed nodes stay as they are, and the remaining waves follow.
        </Action>
      )}
      {(state === "halted" || (counts.failed > 0 && (state === "paused" || state === "done"))) && (
        <Action
          label="Retry"
          question={counts.failed > 0 ? `Retry ${counted(counts.failed, "failed node")}?` : "Try again?"}
          perform={does("retry")}
        >
          If that succeeds, the remaining waves follow.
        </Action>
      )}
      {(!rollback || state === "aborted") && (
        <Action
          label="Roll back"
          question="Roll back this rollout?"
          kind={state === "halted" ? "primary" : undefined}
          option="Take back what it added, even if its policy does not prune"
          perform={(api, _, prune) =>
            api.send("POST", url`/v1/rollouts/${id}/rollback?prune=${String(prune)}`)
          }
        >
          Each node that it touched is converged to the revision that it had before. If this one prunes, what
          it added is taken back. What stays is listed afterwards.
        </Action>
      )}
      {state === "rolled_back" && !rollout.takesBack && rollout.notUndone.length > 0 && (
        <Action
          label="Take back"
          question="Take back what this rollout added?"
          perform={(api) => api.send("POST", url`/v1/rollouts/${id}/rollback?prune=true`)}
        >
          Its rollback is repeated, and puts back what the earlier revision does not manage.
        </Action>
      )}
      {state === "paused" && <Action label="Resume" kind="primary" perform={does("resume")} />}
    </>
  );
}
