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

/** Each look is drawn once, and its pixels are copied to the cells that have it. */
export function paint(
  canvas: HTMLCanvasElement,
  cells: readonly Cell[],
  { pitch, columns, rows }: Grid,
): void {
  const side = Math.ceil(pitch * devicePixelRatio);
  const image = new ImageData(columns * side, rows * side);
  const pixels = new Uint32Array(image.data.buffer);
  const [plain, faded] = [new Map<Look, Uint32Array>(), new Map<Look, Uint32Array>()];
  for (const [index, { state, isFaded = false }] of cells.entries()) {
    const look = LOOKS[state];
    const stamps = isFaded ? faded : plain;
    const stamp =
      stamps.get(look) ??
      drawStamp(look, { side, isTiny: pitch < SMALLEST_MARKED, isFaded, colour: colourOf(canvas, look) });
    stamps.set(look, stamp);
    const corner = (Math.floor(index / columns) * image.width + (index % columns)) * side;
    for (let y = 0; y < side; y++) {
      for (let x = 0; x < side; x++) pixels[corner + y * image.width + x] = stamp[y * side + x] ?? 0;
    }
  }
  canvas.width = image.width;
  canvas.height = image.height;
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}

interface Manner {
  readonly side: number;
  readonly isTiny: boolean;
  readonly isFaded: boolean;
  readonly colour: string;
}

function drawStamp(
  { tone, fill, stroke, mark }: Look,
  { side, isTiny, isFaded, colour }: Manner,
): Uint32Array {
  const context = new OffscreenCanvas(side, side).getContext("2d", { willReadFrequently: true });
  if (context === null) return new Uint32Array();
  const margin = isTiny ? 1 : 2;
  context.scale(side / (16 + 2 * margin), side / (16 + 2 * margin));
  context.translate(margin, margin);
  context.lineWidth = isTiny ? 2.8 : 1.8;
  context.lineCap = context.lineJoin = "round";
  context.fillStyle = context.strokeStyle = colour;
  // Among thousands, the nodes that are fine step back, so that the few others stand out.
  context.globalAlpha = isFaded ? 0.1 : isTiny && tone === "good" ? 0.5 : 1;
  context.fill(new Path2D(fill));
  context.stroke(new Path2D(stroke));
  context.globalCompositeOperation = "destination-out";
  if (!isTiny) context.stroke(new Path2D(mark));
  return new Uint32Array(context.getImageData(0, 0, side, side).data.buffer);
}

/** Only a real property resolves `light-dark()`. */
function colourOf(element: HTMLElement, { tone }: Look): string {
  element.style.color = `var(--${tone})`;
  return getComputedStyle(element).color;
}
