import { JinjaError } from "../error.ts";
import { codePoints } from "./text.ts";
import { asCount, type PyValue, sequenceIn, Tuple, Undefined, unsuitable } from "./values.ts";
import type { JinjaWork } from "./work.ts";

/** Python's `value[start:end:step]`. */
export function sliceOf(
  value: PyValue,
  [start = null, end = null, step = null]: readonly PyValue[],
  work: JinjaWork,
): PyValue {
  if (value instanceof Undefined) return value;
  const items = typeof value === "string" ? codePoints(value, work) : sequenceIn(value);
  if (items === undefined) throw unsuitable("a list or a string to slice", value);
  const stride = step === null ? 1 : asCount(step);
  if (stride === 0) throw new JinjaError("the step of a slice is zero");
  const [lowest, highest] = stride > 0 ? [0, items.length] : [-1, items.length - 1];
  const position = (bound: PyValue, otherwise: number): number => {
    if (bound === null) return otherwise;
    const index = asCount(bound);
    return Math.min(highest, Math.max(lowest, index < 0 ? index + items.length : index));
  };
  const [from, to] = [
    position(start, stride > 0 ? lowest : highest),
    position(end, stride > 0 ? highest : lowest),
  ];
  if (typeof items === "string" && stride === 1) return items.slice(from, to);
  const length = Math.max(0, Math.ceil((to - from) / stride));
  work.members(length);
  const picked = Array.from({ length }, (_, index) => items[from + index * stride] ?? null);
  if (typeof value === "string") return (picked as string[]).join("");
  return value instanceof Tuple ? new Tuple(picked) : picked;
}
