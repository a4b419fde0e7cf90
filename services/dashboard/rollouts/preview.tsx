import type { VNode } from "preact";
import type { PreviewChange, PreviewGroup, PreviewView } from "../../../shared/protocol/api/previews.ts";
import type { Difference } from "../../../shared/protocol/probe.ts";
import { url } from "../data/api.ts";
import { useLive } from "../data/live.ts";
import { Changes, Diagnostics, telling } from "../parts/changes.tsx";
import { Icon } from "../parts/icon.tsx";
import { FirstFew, NodeNames } from "../parts/lists.tsx";
import { Card, Loaded } from "../parts/page.tsx";
import { Glyph } from "../parts/state.tsx";
import { Ago } from "../parts/time.tsx";
import { counted } from "../parts/words.ts";

/** What the rollout was expected to change when it started, for each group of nodes that are alike. */
export function Preview({ rollout }: { readonly rollout: string }): VNode {
  const live = useLive<PreviewView>(url`/v1/rollouts/${rollout}/preview`, Infinity);
  const oldestAt = live.value?.snapshots?.oldestAt;
  return (
    <Card
      title="Preview"
      aside={
        oldestAt && (
          <span>
            Oldest snapshot <Ago at={oldestAt} />
          </span>
        )
      }
    >
      {live.error?.status === 404 ? (
        <p class="padded quiet">{live.error.message}</p>
      ) : (
        <Loaded live={live}>
          {({ groups, warnings }) => (
            <>
              <FirstFew items={groups} few={8}>
                {(group) => <Group key={group.nodes[0]} group={group} isOpen={group === groups[0]} />}
              </FirstFew>
              {warnings.length > 0 && (
                <div class="padded">
                  <Diagnostics diagnostics={warnings} />
                </div>
              )}
            </>
          )}
        </Loaded>
      )}
    </Card>
  );
}

function Group({ group, isOpen }: { readonly group: PreviewGroup; readonly isOpen: boolean }): VNode {
  const { outcome, nodes, steps, unmanaged, diagnostics, varies } = group;
  return (
    <details class="group" open={isOpen}>
      <summary>
        <Glyph state={outcome} />
        <b>{nodes.length === 1 ? nodes[0] : counted(nodes.length, "node")}</b>
        <span class="quiet">{outcomeInWords(group)}</span>
        <Icon name="onward" />
      </summary>
      <div class="stack tight">
        {nodes.length > 1 && <NodeNames names={nodes} />}
        <Diagnostics diagnostics={diagnostics} />
        <FirstFew items={steps} few={10}>
          {(step) => <Change key={step.name} step={step} />}
        </FirstFew>
        {varies && <p class="quiet">Values differ from node to node. These are {nodes[0]}'s.</p>}
        <FirstFew items={unmanaged} few={10}>
          {(declaration) => (
            <p key={declaration}>
              <code>{declaration}</code> <span class="tag">no longer managed</span>
            </p>
          )}
        </FirstFew>
      </div>
    </details>
  );
}

function outcomeInWords({ outcome, steps }: PreviewGroup): string {
  if (outcome === "changed") return counted(steps.length, "change");
  return {
    error: "an error",
    "may-change": "may change",
    unchanged: "no change",
    unknown: "no snapshot yet",
  }[outcome];
}

/** A preview knows content only by its hash. */
function isContent({ field }: Difference): boolean {
  return field === "content";
}

function Change({
  step: { name, when, origin, changes, unobserved },
}: {
  readonly step: PreviewChange;
}): VNode {
  const others = telling(changes).filter((change) => !isContent(change));
  const condition = unobserved
    ? "may change"
    : { always: "", recheck: "if still needed", refresh: "if refreshed" }[when];
  return (
    <div class="change-item">
      <p>
        <code>{name}</code> {condition && <span class="tag">{condition}</span>}
        {changes?.some(isContent) && <span class="tag">new content</span>}
        <small class="quiet">{origin.place}</small>
      </p>
      {others.length > 0 && <Changes changes={others} />}
    </div>
  );
}
