import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { FleetNode } from "../../../shared/protocol/api/dashboard.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { hrefs } from "../app/location.ts";
import { useLive } from "../data/live.ts";
import type { Cell } from "../map/cell.ts";
import { NodeMap } from "../map/node-map.tsx";
import { Card, Empty, Heading, Loaded } from "../components/page.tsx";
import { SearchBox } from "../components/search-box.tsx";
import { number } from "../components/format.ts";
import { OpenRollouts } from "../rollouts/rollout-rows.tsx";
import { filterNamed, Filters, matchesFilter } from "./filters.tsx";
import { NodeList } from "./node-list.tsx";
import { RecentRuns } from "./recent-runs.tsx";
import { useSearch } from "./search.ts";

export function FleetPage({ query }: { readonly query: URLSearchParams }): VNode {
  const fleet = useLive<FleetNode[]>("/ui/data/fleet", 1500);
  return (
    <Loaded live={fleet}>
      {(nodes) => (nodes.length > 0 ? <Fleet nodes={nodes} query={query} /> : <NoNodes />)}
    </Loaded>
  );
}

function NoNodes(): VNode {
  return (
    <>
      <Heading title="Fleet" />
      <div class="card">
        <Empty
          title="No node has joined yet"
          command={`mosa agent --server ${location.origin} --join-token-file join.token`}
        >
          Start an agent with the <code>join.token</code> from the server's data directory. It appears here as
          soon as it connects.
        </Empty>
      </div>
    </>
  );
}

function Fleet({
  nodes,
  query,
}: {
  readonly nodes: readonly FleetNode[];
  readonly query: URLSearchParams;
}): VNode {
  const text = query.get("q") ?? "";
  const filter = filterNamed(query.get("state"));
  const { matches, problem } = useSearch(text);
  const found = useMemo(() => nodes.filter(matches), [nodes, matches]);
  const shown = useMemo(() => found.filter((node) => matchesFilter(node, filter)), [found, filter]);
  const busy = nodes.filter((node) => node.busy).length;

  return (
    <>
      <Heading
        title="Fleet"
        actions={<SearchBox label="Search nodes" example="A name, or env=prod,tag=web" value={text} />}
      >
        <span>{counted(nodes.length, "node")}</span>
        <span>{number(nodes.filter((node) => node.connected).length)} connected</span>
        {busy > 0 && <span>{number(busy)} with a run</span>}
      </Heading>
      {problem && (
        <p class="problem" role="alert">
          {problem}
        </p>
      )}
      <OpenRollouts />
      <Filters nodes={found} chosen={filter} />
      <div class="fleet">
        <div class="stack">
          <FleetMap nodes={nodes} shown={shown} />
          <RecentRuns />
        </div>
        <Card
          title="Nodes"
          aside={
            <span role="status">
              {shown.length < nodes.length
                ? `${number(shown.length)} of ${number(nodes.length)}`
                : "Problems first"}
            </span>
          }
        >
          {shown.length > 0 ? (
            <NodeList key={`${filter} ${text}`} nodes={shown} />
          ) : (
            <Empty title="No node matches">
              Selectors take <code>name</code>, <code>env</code>, <code>tag</code>, <code>run_list</code>,{" "}
              <code>normal.PATH</code> and <code>facts.PATH</code>, with <code>*</code> for any text.{" "}
              <a href={hrefs.fleet()}>Show all nodes</a>
            </Empty>
          )}
        </Card>
      </div>
    </>
  );
}

/** Every node keeps its position, and those that are not shown in the list fade. */
function FleetMap({
  nodes,
  shown,
}: {
  readonly nodes: readonly FleetNode[];
  readonly shown: readonly FleetNode[];
}): VNode {
  const environments = useMemo(() => {
    const highlighted = new Set(shown);
    return [...Map.groupBy(nodes, (node) => node.environment)]
      .sort(([, a], [, b]) => b.length - a.length)
      .map(([name, members]) => ({
        name,
        cells: members.map((node) => cellOf(node, !highlighted.has(node))),
      }));
  }, [nodes, shown]);
  return (
    <Card title="Map" aside="By environment">
      <div class="padded">
        {environments.map(({ name, cells }) => (
          <div class="region" key={name}>
            <h3>
              {name} <span class="quiet">{number(cells.length)}</span>
            </h3>
            <NodeMap label={`Environment ${name}`} cells={cells} total={nodes.length} />
          </div>
        ))}
      </div>
    </Card>
  );
}

function cellOf({ name, state, connected, busy }: FleetNode, isFaded: boolean): Cell {
  const common = { name, href: hrefs.node(name), isFaded };
  if (connected)
    return busy ? { ...common, state: "running", note: "running" } : { ...common, state, note: state };
  // An offline node still shows a bad state, but is never shown as converged.
  return state === "converged"
    ? { ...common, state: "offline", note: "offline" }
    : { ...common, state, note: `${state}, offline` };
}
