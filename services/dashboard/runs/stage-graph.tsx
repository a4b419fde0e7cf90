import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { formatDuration } from "../../../shared/protocol/duration.ts";
import type { Gate } from "../../../shared/protocol/plan.ts";
import { setQuery } from "../app/location.ts";
import { labelOf, LOOKS } from "../parts/looks.ts";
import { Glyph } from "../parts/state.tsx";
import { counted, number } from "../parts/words.ts";
import { awaitedAtGates, byInterest, type ShownStep, type Stages } from "./steps.ts";

// Boxes have fixed sizes, so the lines between them need no measuring.
const BOX = { width: 244, height: 54 };
const GAP = { x: 56, y: 10 };
const TITLE_HEIGHT = 28;
const FEW_STEPS = 5;
const LONGEST_NAME = 26;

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
  const [limit, setLimit] = useState(FEW_STEPS);
  const frame = useRef<HTMLDivElement>(null);
  const columns = stages.map((steps, column) => place(mostTelling(steps, limit, selected), column));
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

/** Some steps of a large stage, still in their order. */
function mostTelling(steps: readonly ShownStep[], limit: number, selected: ShownStep): ShownStep[] {
  const kept = new Set([selected, ...byInterest(steps).slice(0, limit)]);
  return steps.filter((step) => kept.has(step));
}

function place(steps: readonly ShownStep[], column: number): Placed[] {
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
      class={`tile ${LOOKS[state].tone}`}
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

/** The end of a long path tells more than its start. */
function shortened(name: string): string {
  return name.length > LONGEST_NAME ? name.replace(/(?<!\S)\/\S*(?=\/)/, "…") : name;
}

function Lines({
  placed,
  gates,
  selected,
}: { readonly placed: readonly Placed[] } & Omit<Props, "stages">): VNode {
  const byName = new Map(placed.map((box) => [box.step.name, box]));
  const awaited = awaitedAtGates(gates, new Set(byName.keys()));
  const [lit, others] = [new Set<string>(), new Set<string>()];
  for (const to of placed) {
    for (const name of to.step.waitsAt.flatMap((gate) => awaited[gate] ?? [])) {
      const from = byName.get(name);
      if (from) (from.step === selected || to.step === selected ? lit : others).add(curve(from, to));
    }
  }
  return (
    <svg aria-hidden="true">
      <path d={[...others].join("")} />
      <path class="lit" d={[...lit].join("")} />
    </svg>
  );
}

/** It runs between the rows of any stages that it passes, and so touches no other box. */
function curve(from: Placed, to: Placed): string {
  const bend = (x: number, startY: number, endY: number): string =>
    `C${x + GAP.x / 2} ${startY} ${x + GAP.x / 2} ${endY} ${x + GAP.x} ${endY}`;
  const [startX, startY, endY] = [from.x + BOX.width, from.y + BOX.height / 2, to.y + BOX.height / 2];
  if (to.x === startX + GAP.x) return `M${startX} ${startY}${bend(startX, startY, endY)}`;
  const laneY = from.y + BOX.height + GAP.y / 2;
  return `M${startX} ${startY}${bend(startX, startY, laneY)}H${to.x - GAP.x}${bend(to.x - GAP.x, laneY, endY)}`;
}
