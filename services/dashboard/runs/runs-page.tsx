import type { VNode } from "preact";
import type { Page } from "../../../shared/protocol/api/common.ts";
import type { RunSummary } from "../../../shared/protocol/api/runs.ts";
import { FINAL_RUN_STATES } from "../../../shared/protocol/run.ts";
import { hrefs } from "../app/location.ts";
import { useLive } from "../data/live.ts";
import { pageQuery, Pager } from "../components/lists.tsx";
import { Empty, Heading, Loaded } from "../components/page.tsx";
import { RunRow } from "./run-row.tsx";

export function RunsPage({ query }: { readonly query: URLSearchParams }): VNode {
  const chosen = FINAL_RUN_STATES.find((state) => state === query.get("state"));
  const page = useLive<Page<RunSummary>>(
    `/v1/runs?${pageQuery(query)}${chosen ? `&state=${chosen}` : ""}`,
    2000,
  );
  return (
    <>
      <Heading title="Runs" />
      <nav class="tabs" aria-label="Outcomes">
        {[undefined, ...FINAL_RUN_STATES].map((state) => (
          <a
            key={state}
            href={state ? `${hrefs.runs}?state=${state}` : hrefs.runs}
            aria-current={state === chosen ? "page" : undefined}
          >
            {state ?? "all"}
          </a>
        ))}
      </nav>
      <div class="card">
        <Loaded live={page}>
          {({ items, next }) => (
            <>
              <div class="rows run-rows">
                {items.map((run) => (
                  <RunRow key={run.id} run={run} />
                ))}
              </div>
              {items.length === 0 && chosen && <Empty title={`No recent run ended as ${chosen}`} />}
              {items.length === 0 && !chosen && (
                <Empty title="No run yet" command="mosa rollout start ./policy">
                  Rollouts, schedules and <code>mosa run</code> start them.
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
