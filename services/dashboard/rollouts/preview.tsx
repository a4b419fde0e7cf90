import type { VNode } from "preact";
import type { PreviewChange, PreviewGroup, PreviewView } from "../../../shared/protocol/api/previews.ts";
import type { Difference } from "../../../shared/protocol/probe.ts";
import { url } from "../data/api.ts";
import { useLive } from "../data/live.ts";
import { Changes, Diagnostics, informativeChanges } from "../components/changes.tsx";
import { Icon } from "../components/icon.tsx";
import { TruncatedList, NodeNames } from "../components/lists.tsx";
import { Card, Loaded } from "../components/page.tsx";
import { Glyph } from "../components/state.tsx";
import { Ago } from "../components/time.tsx";
import { counted } from "../components/format.ts";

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
              <TruncatedList items={groups} initial={8}>
                {(group) => <Group key={group.nodes[0]} group={group} isOpen={group === groups[0]} />}
              </TruncatedList>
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
        <Icon name="chevron" />
      </summary>
      <div class="stack tight">
        {nodes.length > 1 && <NodeNames names={nodes} />}
        <Diagnostics diagnostics={diagnostics} />
        <TruncatedList items={steps} initial={10}>
          {(step) => <Change key={step.name} step={step} />}
        </TruncatedList>
        {varies && <p class="quiet">Values differ from node to node. These are {nodes[0]}'s.</p>}
        <TruncatedList items={unmanaged} initial={10}>
          {(declaration) => (
            <p key={declaration}>
              <code>{declaration}</code> <span class="tag">no longer managed</span>
            </p>
          )}
        </TruncatedList>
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

/** A preview has only the hash of a file's content. */
function isContent({ field }: Difference): boolean {
  return field === "content";
}

function Change({
  step: { name, when, origin, changes, unobserved },
}: {
  readonly step: PreviewChange;
}): VNode {
  const others = informativeChanges(changes).filter((change) => !isContent(change));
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
