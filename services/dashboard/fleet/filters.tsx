import type { VNode } from "preact";
import type { FleetNode } from "../../../shared/protocol/api/dashboard.ts";
import { NODE_STATES } from "../../../shared/protocol/nodes/node-state.ts";
import { setQuery } from "../app/location.ts";
import { STATE_STYLES } from "../components/state-styles.ts";
import { Glyph } from "../components/state.tsx";
import { number } from "../components/format.ts";

const FILTERS = [...NODE_STATES, "offline"] as const;
export type Filter = (typeof FILTERS)[number];

const MEANINGS: Readonly<Record<Filter, string>> = {
  converged: "As its policy describes it",
  drifted: "A drift check found something to change",
  failing: "Its last run failed",
  stale: "It missed a run, or nothing has checked it lately",
  locked: "No run starts on it",
  unknown: "Nothing has checked it yet",
  offline: "Its agent is not connected, whatever its state",
};

export function filterNamed(name: string | null): Filter | undefined {
  return FILTERS.find((filter) => filter === name);
}

export function matchesFilter(node: FleetNode, filter: Filter | undefined): boolean {
  return filter === "offline" ? !node.connected : (filter ?? node.state) === node.state;
}

interface Props {
  readonly nodes: readonly FleetNode[];
  readonly chosen: Filter | undefined;
}

/** The fleet's counts. They are the map's legend, and each narrows the view to its nodes. */
export function Filters({ nodes, chosen }: Props): VNode {
  return (
    <div class="filters" role="group" aria-label="Filter by state">
      {FILTERS.map((filter) => {
        const count = nodes.filter((node) => matchesFilter(node, filter)).length;
        return (
          <button
            key={filter}
            class={`${STATE_STYLES[filter].tone} ${count === 0 ? "none" : ""}`}
            title={MEANINGS[filter]}
            aria-pressed={filter === chosen}
            onClick={() => setQuery({ state: filter === chosen ? undefined : filter })}
          >
            <b>{number(count)}</b>{" "}
            <span class="status">
              <Glyph state={filter} />
              {filter}
            </span>
          </button>
        );
      })}
    </div>
  );
}
