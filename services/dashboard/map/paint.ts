import { type StateStyle, STATE_STYLES } from "../components/state-styles.ts";
import type { Cell } from "./cell.ts";

export interface Grid {
  /** From one cell to the next, in CSS pixels. */
  readonly pitch: number;
  readonly columns: number;
  readonly rows: number;
}

const WANTED_HEIGHT = 480;
const MIN_PITCH_FOR_MARK = 14;

export function gridFor(width: number, cells: number, total: number): Grid {
  const pitch = Math.max(6, Math.min(26, Math.floor(Math.sqrt((width * WANTED_HEIGHT) / total))));
  const columns = Math.max(1, Math.floor(width / pitch));
  return { pitch, columns, rows: Math.ceil(cells / columns) };
}

/** Each style is drawn once, and its pixels are copied to the cells that have it. */
export function paint(
  canvas: HTMLCanvasElement,
  cells: readonly Cell[],
  { pitch, columns, rows }: Grid,
): void {
  const side = Math.ceil(pitch * devicePixelRatio);
  const image = new ImageData(columns * side, rows * side);
  const pixels = new Uint32Array(image.data.buffer);
  const [plain, faded] = [new Map<StateStyle, Uint32Array>(), new Map<StateStyle, Uint32Array>()];
  for (const [index, { state, isFaded = false }] of cells.entries()) {
    const style = STATE_STYLES[state];
    const sprites = isFaded ? faded : plain;
    const sprite =
      sprites.get(style) ??
      drawSprite(style, {
        side,
        isTiny: pitch < MIN_PITCH_FOR_MARK,
        isFaded,
        colour: colourOf(canvas, style),
      });
    sprites.set(style, sprite);
    const corner = (Math.floor(index / columns) * image.width + (index % columns)) * side;
    for (let y = 0; y < side; y++) {
      for (let x = 0; x < side; x++) pixels[corner + y * image.width + x] = sprite[y * side + x] ?? 0;
    }
  }
  canvas.width = image.width;
  canvas.height = image.height;
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}

interface SpriteOptions {
  readonly side: number;
  readonly isTiny: boolean;
  readonly isFaded: boolean;
  readonly colour: string;
}

function drawSprite(
  { tone, fill, stroke, mark }: StateStyle,
  { side, isTiny, isFaded, colour }: SpriteOptions,
): Uint32Array {
  const context = new OffscreenCanvas(side, side).getContext("2d", { willReadFrequently: true });
  if (context === null) return new Uint32Array();
  const margin = isTiny ? 1 : 2;
  context.scale(side / (16 + 2 * margin), side / (16 + 2 * margin));
  context.translate(margin, margin);
  context.lineWidth = isTiny ? 2.8 : 1.8;
  context.lineCap = context.lineJoin = "round";
  context.fillStyle = context.strokeStyle = colour;
  // Among thousands, the healthy nodes are paler, so that the few others stand out.
  context.globalAlpha = isFaded ? 0.1 : isTiny && tone === "good" ? 0.5 : 1;
  context.fill(new Path2D(fill));
  context.stroke(new Path2D(stroke));
  context.globalCompositeOperation = "destination-out";
  if (!isTiny) context.stroke(new Path2D(mark));
  return new Uint32Array(context.getImageData(0, 0, side, side).data.buffer);
}

/** `light-dark()` is not resolved in a custom property, so the value is read back through `color`. */
function colourOf(element: HTMLElement, { tone }: StateStyle): string {
  element.style.color = `var(--${tone})`;
  return getComputedStyle(element).color;
}
