import { type Look, LOOKS } from "../parts/looks.ts";
import type { Cell } from "./cell.ts";

export interface Grid {
  /** From one cell to the next, in CSS pixels. */
  readonly pitch: number;
  readonly columns: number;
  readonly rows: number;
}

const WANTED_HEIGHT = 480;
const SMALLEST_MARKED = 14;

export function gridFor(width: number, cells: number, total: number): Grid {
  const pitch = Math.max(6, Math.min(26, Math.floor(Math.sqrt((width * WANTED_HEIGHT) / total))));
  const columns = Math.max(1, Math.floor(width / pitch));
  return { pitch, columns, rows: Math.ceil(cells / columns) };
}

/** Each look is drawn once and then stamped, which keeps ten thousand cells to a few milliseconds. */
export function paint(
  canvas: HTMLCanvasElement,
  cells: readonly Cell[],
  { pitch, columns, rows }: Grid,
): void {
  const side = Math.ceil(pitch * devicePixelRatio);
  canvas.width = columns * side;
  canvas.height = rows * side;
  const context = canvas.getContext("2d");
  if (context === null) return;
  const stamps = new Map<Look, OffscreenCanvas>();
  for (const [index, { state, isFaded }] of cells.entries()) {
    const look = LOOKS[state];
    const stamp = stamps.get(look) ?? drawStamp(look, side, pitch >= SMALLEST_MARKED, canvas);
    stamps.set(look, stamp);
    // Nodes that are fine step back, so that the few others stand out.
    context.globalAlpha = isFaded ? 0.1 : look.tone === "good" && pitch < SMALLEST_MARKED ? 0.5 : 1;
    context.drawImage(stamp, (index % columns) * side, Math.floor(index / columns) * side);
  }
}

function drawStamp(
  { tone, fill, stroke, mark }: Look,
  side: number,
  isMarked: boolean,
  styled: HTMLElement,
): OffscreenCanvas {
  const stamp = new OffscreenCanvas(side, side);
  const context = stamp.getContext("2d");
  if (context === null) return stamp;
  const margin = isMarked ? 2 : 1;
  context.scale(side / (16 + 2 * margin), side / (16 + 2 * margin));
  context.translate(margin, margin);
  context.lineWidth = isMarked ? 1.8 : 2.8;
  context.lineCap = context.lineJoin = "round";
  context.fillStyle = context.strokeStyle = colourOf(styled, tone);
  context.fill(new Path2D(fill));
  context.stroke(new Path2D(stroke));
  context.globalCompositeOperation = "destination-out";
  if (isMarked) context.stroke(new Path2D(mark));
  return stamp;
}

/** Only a real property resolves `light-dark()`. */
function colourOf(element: HTMLElement, variable: string): string {
  element.style.color = `var(--${variable})`;
  return getComputedStyle(element).color;
}
