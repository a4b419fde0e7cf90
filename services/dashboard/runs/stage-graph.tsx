import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { formatDuration } from "../../../shared/protocol/duration.ts";
import type { Gate } from "../../../shared/protocol/plan.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { setQuery } from "../app/location.ts";
import { labelOf, STATE_STYLES } from "../components/state-styles.ts";
import { Glyph } from "../components/state.tsx";
import { number } from "../components/format.ts";
import { awaitedAtGates, byRelevance, type ShownStep, type Stages } from "./steps.ts";

// Boxes have fixed sizes, so the lines between them need no measuring.
const BOX = { width: 244, height: 54 };
const GAP = { x: 56, y: 10 };
const TITLE_HEIGHT = 28;
const INITIAL_STEPS = 5;
const MAX_NAME_LENGTH = 26;

interface Placed {
  readonly step: ShownStep;
  readonly x: number;
  readonly y: number;
}

interface Props {
  readonly stages: Stages;
  readonly gates: readonly Gate[];
  readonly selected: ShownStep;
}

/** Stages from left to right, with a line from each step to those that wait for it. */
export function StageGraph({ stages, gates, selected }: Props): VNode {
  const [limit, setLimit] = useState(INITIAL_STEPS);
  const frame = useRef<HTMLDivElement>(null);
  const columns = stages.map((steps, column) => layOut(mostRelevant(steps, limit, selected), column));
  const hidden = stages.flat().length - columns.flat().length;
  const width = stages.length * (BOX.width + GAP.x) - GAP.x;
  const height =
    TITLE_HEIGHT + Math.max(...columns.map(({ length }) => length)) * (BOX.height + GAP.y) - GAP.y;

  useEffect(() => {
    const x = columns.flat().find(({ step }) => step === selected)?.x ?? 0;
    frame.current?.scrollTo({ left: x - (frame.current.clientWidth - BOX.width) / 2 });
  }, [selected.name]);

  return (
    <>
      <div class="graph" ref={frame}>
        <div style={{ width: `${width}px`, height: `${height}px` }}>
          <Lines placed={columns.flat()} gates={gates} selected={selected} />
          {columns.map((placed, column) => (
            <div role="group" aria-label={`Stage ${column + 1}`} key={column}>
              <h3 style={{ left: `${placed[0]?.x}px` }}>
                Stage {column + 1} <span class="quiet">{counted(stages[column]?.length ?? 0, "step")}</span>
              </h3>
              {placed.map((box) => (
                <Box key={box.step.name} {...box} isSelected={box.step === selected} />
              ))}
            </div>
          ))}
        </div>
      </div>
      {hidden > 0 && (
        <button class="more" onClick={() => setLimit(limit * 10)}>
          and {number(hidden)} more
        </button>
      )}
    </>
  );
}

/** The steps to show of a large stage, in their original order. */
function mostRelevant(steps: readonly ShownStep[], limit: number, selected: ShownStep): ShownStep[] {
  const kept = new Set([selected, ...byRelevance(steps).slice(0, limit)]);
  return steps.filter((step) => kept.has(step));
}

function layOut(steps: readonly ShownStep[], column: number): Placed[] {
  return steps.map((step, row) => ({
    step,
    x: column * (BOX.width + GAP.x),
    y: TITLE_HEIGHT + row * (BOX.height + GAP.y),
  }));
}

function Box({
  step: { name, state, result },
  x,
  y,
  isSelected,
}: Placed & { readonly isSelected: boolean }): VNode {
  return (
    <button
      class={`tile ${STATE_STYLES[state].tone}`}
      style={{ left: `${x}px`, top: `${y}px`, width: `${BOX.width}px`, height: `${BOX.height}px` }}
      title={name}
      aria-pressed={isSelected}
      onClick={() => setQuery({ step: name })}
    >
      <Glyph state={state} />
      <span>
        <b>{shortened(name)}</b>
        <small>
          {labelOf(state)}
          {result && result.durationMs > 0 && ` · ${formatDuration(result.durationMs)}`}
        </small>
      </span>
    </button>
  );
}

/** Elides the directories of a long path. */
function shortened(name: string): string {
  return name.length > MAX_NAME_LENGTH ? name.replace(/(?<!\S)\/\S*(?=\/)/, "…") : name;
}

function Lines({
  placed,
  gates,
  selected,
}: { readonly placed: readonly Placed[] } & Omit<Props, "stages">): VNode {
  const byName = new Map(placed.map((box) => [box.step.name, box]));
  const awaited = awaitedAtGates(gates, new Set(byName.keys()));
  const [highlighted, others] = [new Set<string>(), new Set<string>()];
  for (const to of placed) {
    for (const name of to.step.waitsAt.flatMap((gate) => awaited[gate] ?? [])) {
      const from = byName.get(name);
      if (from) (from.step === selected || to.step === selected ? highlighted : others).add(curve(from, to));
    }
  }
  return (
    <svg aria-hidden="true">
      <path d={[...others].join("")} />
      <path class="highlighted" d={[...highlighted].join("")} />
    </svg>
  );
}

/** An SVG path between two boxes. It crosses other stages between their rows, so it touches no other box. */
function curve(from: Placed, to: Placed): string {
  const bend = (x: number, startY: number, endY: number): string =>
    `C${x + GAP.x / 2} ${startY} ${x + GAP.x / 2} ${endY} ${x + GAP.x} ${endY}`;
  const [startX, startY, endY] = [from.x + BOX.width, from.y + BOX.height / 2, to.y + BOX.height / 2];
  if (to.x === startX + GAP.x) return `M${startX} ${startY}${bend(startX, startY, endY)}`;
  const laneY = from.y + BOX.height + GAP.y / 2;
  return `M${startX} ${startY}${bend(startX, startY, laneY)}H${to.x - GAP.x}${bend(to.x - GAP.x, laneY, endY)}`;
}
