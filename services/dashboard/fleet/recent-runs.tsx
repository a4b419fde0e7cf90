import type { VNode } from "preact";
import type { Page } from "../../../shared/protocol/api/common.ts";
import type { RunSummary } from "../../../shared/protocol/api/runs.ts";
import { hrefs } from "../app/location.ts";
import { useLive } from "../data/live.ts";
import { Card } from "../components/page.tsx";
import { RunRow } from "../runs/run-row.tsx";

export function RecentRuns(): VNode | null {
  const runs = useLive<Page<RunSummary>>("/v1/runs?limit=4", 2000).value?.items ?? [];
  if (runs.length === 0) return null;
  return (
    <Card title="Latest runs" aside={<a href={hrefs.runs}>All runs</a>}>
      <div class="rows run-rows">
        {runs.map((run) => (
          <RunRow key={run.id} run={run} />
        ))}
      </div>
    </Card>
  );
}
