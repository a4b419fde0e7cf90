import type { Loop } from "../../parser/ast.ts";
import type { Bindings } from "../binder/bindings.ts";
import { loopVariables } from "../binder/scope.ts";
import { mismatch } from "../values/mismatch.ts";
import { isArray, isMap, type Value } from "../values/value.ts";
import { failing } from "./constants.ts";
import type { Evaluate, Execute, Frame } from "./frame.ts";

const FRAME_WORK = 4;

/** Compiles a loop's head. The result calls `body` for each member, in a frame that holds the loop's variables. */
export function compileIteration(
  node: Loop,
  bindings: Bindings,
  collection: Evaluate,
  bodyWork: number,
): (frame: Frame, body: Execute) => void {
  for (const name of loopVariables(node)) {
    const { conflict } = bindings.sources.of(name);
    if (conflict !== undefined) return failing(conflict);
  }
  const { key } = node;
  const work = FRAME_WORK + bodyWork + bindings.loops.of(node).variables.size;
  return (outer, body) => {
    const { evaluation, owner } = outer;
    const members = collection(outer);
    if (!isArray(members) && !(isMap(members) && key !== undefined)) throw notIterable(members, node);
    const overNames = members === owner?.names;
    members.forEach((member: Value, index: string | number) => {
      evaluation.budget.spend(work, node.collection);
      const slots = key === undefined ? [member] : [index, member];
      const item = overNames && typeof member === "string" ? member : outer.item;
      body({ slots, outer, evaluation, owner, item });
    });
  };
}

function notIterable(value: Value, { key, collection }: Loop): Error {
  if (key !== undefined) return mismatch("for takes a map or an array", value, collection);
  const suggestion = isMap(value) ? "Write for $key, $value in …, or use keys()." : undefined;
  return mismatch("for with one variable takes an array", value, collection, suggestion);
}
