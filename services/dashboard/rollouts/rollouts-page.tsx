import type { VNode } from "preact";
import type { Page } from "../../../shared/protocol/api/common.ts";
import type { RolloutSummary } from "../../../shared/protocol/api/rollouts.ts";
import { useLive } from "../data/live.ts";
import { pageQuery, Pager } from "../components/lists.tsx";
import { Empty, Heading, Loaded } from "../components/page.tsx";
import { RolloutRows } from "./rollout-rows.tsx";

export function RolloutsPage({ query }: { readonly query: URLSearchParams }): VNode {
  const page = useLive<Page<RolloutSummary>>(`/v1/rollouts?${pageQuery(query)}`, 1500);
  return (
    <>
      <Heading title="Rollouts" />
      <div class="card">
        <Loaded live={page}>
          {({ items, next }) => (
            <>
              {items.length > 0 ? (
                <RolloutRows rollouts={items} />
              ) : (
                <Empty title="No rollout yet" command="mosa rollout start ./policy">
                  A rollout takes a policy to the fleet in waves, and halts when something breaks.
                </Empty>
              )}
              <Pager query={query} next={next} />
            </>
          )}
        </Loaded>
      </div>
    </>
  );
}
