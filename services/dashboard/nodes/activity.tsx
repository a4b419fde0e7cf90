import type { VNode } from "preact";
import type { Page } from "../../../shared/protocol/api/common.ts";
import type { NodeStatus } from "../../../shared/protocol/api/nodes.ts";
import type { RunSummary } from "../../../shared/protocol/api/runs.ts";
import { url } from "../data/api.ts";
import { useLive } from "../data/live.ts";
import { TruncatedList, pageQuery, Pager } from "../components/lists.tsx";
import { Card, Empty, Loaded } from "../components/page.tsx";
import { RunRow } from "../runs/run-row.tsx";

export function Activity({
  node,
  query,
}: {
  readonly node: NodeStatus;
  readonly query: URLSearchParams;
}): VNode {
  const history = useLive<Page<RunSummary>>(`${url`/v1/runs?node=${node.name}`}&${pageQuery(query)}`, 1500);
  return (
    <>
      <Card
        title="Queue"
        aside={node.queue.length === 0 ? "Nothing is running or waiting" : "One at a time, from the top"}
      >
        <div class="rows run-rows">
          <TruncatedList items={node.queue} initial={5}>
            {(id) => <QueuedRun key={id} id={id} />}
          </TruncatedList>
        </div>
      </Card>
      <Card title="History">
        <Loaded live={history}>
          {({ items, next }) => {
            const ended = items.filter((run) => run.endedAt !== null);
            return (
              <>
                <div class="rows run-rows">
                  {ended.map((run) => (
                    <RunRow key={run.id} run={run} />
                  ))}
                </div>
                {ended.length === 0 && next === null && (
                  <Empty title="No run has ended here yet">
                    A node gets its first policy from a rollout.
                  </Empty>
                )}
                <Pager query={query} next={next} />
              </>
            );
          }}
        </Loaded>
      </Card>
    </>
  );
}

function QueuedRun({ id }: { readonly id: string }): VNode | undefined {
  const run = useLive<RunSummary>(url`/v1/runs/${id}`, 2000).value;
  return run && <RunRow run={run} />;
}
