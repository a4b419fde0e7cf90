import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type {
  RolloutNode,
  RolloutPhase,
  RolloutView,
  WaveKind,
} from "../../../shared/protocol/api/rollouts.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { hrefs } from "../app/location.ts";
import type { Cell } from "../map/cell.ts";
import { NodeMap } from "../map/node-map.tsx";
import { TruncatedList } from "../components/lists.tsx";
import { STATE_STYLES, type State } from "../components/state-styles.ts";
import { Card } from "../components/page.tsx";
import { Glyph } from "../components/state.tsx";
import { ProgressBar, ProgressLegend } from "./progress.tsx";

const KINDS: Readonly<Record<WaveKind, string>> = {
  canary: "Canary",
  batch: "Batch",
  retry: "Retry",
  rollback: "Rollback",
};

const PHASES: Readonly<Record<RolloutPhase, string>> = {
  check: "checking",
  before: "draining",
  converge: "converging",
  health: "health check",
  after: "undraining",
};

interface Row {
  readonly title: string;
  readonly size: number;
  readonly cells: readonly Cell[];
}

export function Waves({ rollout }: { readonly rollout: RolloutView }): VNode {
  const { counts } = rollout;
  const rows = useMemo(() => rowsOf(rollout), [rollout]);
  return (
    <Card title="Waves" aside={<ProgressLegend rollout={rollout} />}>
      <div class="padded">
        <ProgressBar rollout={rollout} />
        <div class="waves">
          <TruncatedList items={rows} initial={100}>
            {({ title, size, cells }) => (
              <div class="wave" key={title}>
                <Glyph state={stateOf(cells)} />
                <h3>
                  {title} <span class="quiet">{counted(size, "node")}</span>
                </h3>
                {cells.length > 0 ? (
                  <NodeMap label={title} cells={cells} total={counts.total} />
                ) : (
                  <p class="quiet">Its nodes ran again in a later wave.</p>
                )}
              </div>
            )}
          </TruncatedList>
        </div>
      </div>
    </Card>
  );
}

function rowsOf({ waves, nodes, endedAt }: RolloutView): Row[] {
  const byWave = Map.groupBy(nodes, (node) => node.wave);
  const cellsOf = (wave: number | null): Cell[] => (byWave.get(wave) ?? []).map(cellOf);
  const rows = waves.map(({ number, kind, size }) => ({
    title: `Wave ${number} · ${KINDS[kind]}`,
    size,
    cells: cellsOf(number),
  }));
  const rest = cellsOf(null);
  return rest.length === 0
    ? rows
    : [
        ...rows,
        { title: endedAt === null ? "Still to come" : "Not touched", size: rest.length, cells: rest },
      ];
}

function cellOf({ name, state, phase, run, rolledBack }: RolloutNode): Cell {
  const href = run === null ? hrefs.node(name) : hrefs.run(run);
  if (rolledBack) return { name, href, state: "restored", note: "restored" };
  return { name, href, state, note: STATE_STYLES[state].spins && phase !== null ? PHASES[phase] : state };
}

function stateOf(cells: readonly Cell[]): State {
  const states = cells.map(({ state }) => state);
  if (states.some((state) => STATE_STYLES[state].tone === "bad")) return "failed";
  if (states.some((state) => STATE_STYLES[state].spins || state === "queued")) return "running";
  if (states.includes("pending")) return "pending";
  if (states.includes("restored")) return "restored";
  return states.includes("changed") || states.includes("unchanged") ? "done" : "skipped";
}
