import type { RefObject, VNode } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { counted } from "../../../shared/protocol/wording.ts";
import { navigate } from "../app/location.ts";
import { ThemeContext } from "../app/theme.ts";
import { Status } from "../components/state.tsx";
import type { Cell } from "./cell.ts";
import { type Grid, gridFor, paint } from "./paint.ts";

interface Props {
  readonly label: string;
  readonly cells: readonly Cell[];
  readonly total: number;
}

/** Thousands of nodes on one canvas. The pointer or the arrow keys pick one, and a click or Enter opens it. */
export function CanvasMap({ label, cells, total }: Props): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const [picked, pick] = useState(-1);
  const width = useWidth(frame);
  const grid = gridFor(width, cells.length, total);
  const theme = useContext(ThemeContext);
  useLayoutEffect(() => {
    if (canvas.current && width > 0) paint(canvas.current, cells, grid);
  }, [cells, width, grid.pitch, theme]);

  const indexAt = ({ offsetX, offsetY }: MouseEvent): number =>
    Math.floor(offsetY / grid.pitch) * grid.columns + Math.floor(offsetX / grid.pitch);
  const open = (cell: Cell | undefined): void => cell && navigate(cell.href);
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === "Enter") return open(cells[picked]);
    const move = moveFor(event.key, grid);
    if (move === undefined) return;
    event.preventDefault();
    pick(Math.max(0, Math.min(cells.length - 1, picked + move)));
  };

  return (
    <div class="canvas-map" ref={frame}>
      <canvas
        ref={canvas}
        tabIndex={0}
        role="application"
        aria-label={`${label}, ${counted(cells.length, "node")}. Arrow keys pick a node, and Enter opens it.`}
        style={{ width: `${grid.columns * grid.pitch}px`, height: `${width && grid.rows * grid.pitch}px` }}
        onMouseMove={(event) => pick(indexAt(event))}
        onMouseLeave={() => pick(-1)}
        onClick={(event) => open(cells[indexAt(event)])}
        onFocus={() => pick(Math.max(picked, 0))}
        onBlur={() => pick(-1)}
        onKeyDown={onKeyDown}
      />
      <div aria-live="polite">
        {cells[picked] && <Cursor cell={cells[picked]} index={picked} grid={grid} />}
      </div>
    </div>
  );
}

function Cursor({
  cell,
  index,
  grid,
}: {
  readonly cell: Cell;
  readonly index: number;
  readonly grid: Grid;
}): VNode {
  const { pitch, columns } = grid;
  const column = index % columns;
  const style = {
    left: `${column * pitch}px`,
    top: `${Math.floor(index / columns) * pitch}px`,
    width: `${pitch}px`,
    height: `${pitch}px`,
  };
  return (
    <div class="cursor" style={style}>
      <div class={`tip ${column > columns / 2 ? "leftward" : ""}`}>
        <b>{cell.name}</b>
        <Status state={cell.state}>{cell.note}</Status>
      </div>
    </div>
  );
}

function moveFor(key: string, { columns }: Grid): number | undefined {
  return {
    ArrowLeft: -1,
    ArrowRight: 1,
    ArrowUp: -columns,
    ArrowDown: columns,
    Home: -Infinity,
    End: Infinity,
  }[key];
}

function useWidth(element: RefObject<HTMLElement | null>): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measure = (): void => setWidth(element.current?.clientWidth ?? 0);
    measure();
    // In the next frame, since changing the height inside the callback would cause a ResizeObserver loop.
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return width;
}
