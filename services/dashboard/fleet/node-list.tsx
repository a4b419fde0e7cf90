import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { FleetNode } from "../../../shared/protocol/api/dashboard.ts";
import type { NodeState } from "../../../shared/protocol/nodes/node-state.ts";
import { hrefs } from "../app/location.ts";
import { Status } from "../components/state.tsx";
import { Ago } from "../components/time.tsx";

const ROW_HEIGHT = 44;
const VISIBLE_ROWS = 14;
// Rows out of sight, which fast scrolling and the Tab key reach next.
const OVERSCAN_ROWS = 10;

const URGENCY: readonly NodeState[] = ["failing", "stale", "drifted", "locked", "unknown", "converged"];

/** Only the rows in view exist, so the size of the fleet does not matter. */
export function NodeList({ nodes }: { readonly nodes: readonly FleetNode[] }): VNode {
  const [topRow, setTopRow] = useState(0);
  const sorted = useMemo(() => nodes.toSorted((a, b) => rank(a) - rank(b)), [nodes]);
  const first = Math.max(0, topRow - OVERSCAN_ROWS);
  return (
    <div
      class="node-list"
      onScroll={(event) => setTopRow(Math.floor(event.currentTarget.scrollTop / ROW_HEIGHT))}
    >
      <ul style={{ height: `${sorted.length * ROW_HEIGHT}px`, paddingTop: `${first * ROW_HEIGHT}px` }}>
        {sorted.slice(first, topRow + VISIBLE_ROWS + OVERSCAN_ROWS).map((node, index) => (
          <li
            key={node.name}
            style={{ height: `${ROW_HEIGHT}px` }}
            aria-setsize={sorted.length}
            aria-posinset={first + index + 1}
          >
            <Row node={node} />
          </li>
        ))}
      </ul>
    </div>
  );
}

function rank({ state, connected }: FleetNode): number {
  return URGENCY.indexOf(state) * 2 + Number(connected);
}

function Row({ node: { name, tags, state, connected, checkedAt } }: { readonly node: FleetNode }): VNode {
  return (
    <a href={hrefs.node(name)}>
      <span class="name">
        <b>{name}</b>
        {!connected && <span class="tag">offline</span>}
        <span class="quiet">{tags.join(", ")}</span>
      </span>
      <Status state={state} />
      <span class="quiet when">{checkedAt === null ? "never" : <Ago at={checkedAt} />}</span>
    </a>
  );
}
