import type { Iteration } from "../../parser/ast.ts";
import { mismatch } from "../values/mismatch.ts";
import { isArray, isMap, type Value } from "../values/value.ts";
import type { Evaluate, Execute, Frame } from "./frame.ts";
import { assignedTwice, assignsGiven, GIVEN, type Scope } from "./scope.ts";

interface Inside {
  readonly scope: Scope<Frame>;
  readonly work: number;
}

const FRAME_WORK = 4;

/** Runs something once for each member of a collection, in a frame that holds the loop's variables. */
export function compileIteration(
  node: Iteration,
  collection: Evaluate,
  inside: Inside,
): (frame: Frame, turn: Execute) => void {
  const { key, item } = node;
  const work = FRAME_WORK + inside.work + inside.scope.variables.size;
  const given = [key, item].find((name) => name !== undefined && GIVEN.includes(name.text));
  return (outer, turn) => {
    if (given !== undefined) throw assignsGiven(given);
    if (key?.text === item.text) throw assignedTwice(key, item);
    const { evaluation, owner } = outer;
    const members = collection(outer);
    if (!isArray(members) && !(isMap(members) && key !== undefined)) throw notIterable(members, node);
    const overNames = members === owner?.names;
    members.forEach((member: Value, index: string | number) => {
      evaluation.budget.spend(work, node.collection);
      const slots = key === undefined ? [member] : [index, member];
      turn({
        slots,
        outer,
        evaluation,
        owner,
        item: overNames && typeof member === "string" ? member : outer.item,
      });
    });
  };
}

function notIterable(value: Value, { key, collection }: Iteration): Error {
  if (key !== undefined) return mismatch("for takes a map or an array", value, collection);
  const suggestion = isMap(value) ? "Write for $key, $value in …, or use keys()." : undefined;
  return mismatch("for with one variable takes an array", value, collection, suggestion);
}
