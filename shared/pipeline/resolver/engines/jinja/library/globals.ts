import { JinjaError } from "../error.ts";
import { dictOf } from "../python/collections.ts";
import { takes } from "../python/signature.ts";
import { str } from "../python/text.ts";
import { asInteger, callable, type Dict, PyObject, type PyValue, Undefined } from "../python/values.ts";
import type { JinjaWork } from "../python/work.ts";

/** The one thing that `set` can change from inside a loop. */
export class Namespace extends PyObject {
  readonly members: Dict;

  constructor(members: Dict) {
    super("namespace", (name) => members.get(name));
    this.members = members;
  }
}

/** The names that every template has, unless a variable hides them. */
export const JINJA_GLOBALS: Readonly<Record<string, PyValue>> = {
  ansible_managed: "Ansible managed",
  omit: "__omit_place_holder__",
  range: callable("function", takes("start stop? step?", range)),
  dict: callable("function", dictOf),
  namespace: callable(
    "function",
    (work, positional, keywords) => new Namespace(dictOf(work, positional, keywords)),
  ),
  cycler: callable("function", (_, items) => cycler(items)),
  joiner: callable(
    "function",
    takes("sep?", (_, separator = ", ") => joiner(separator)),
  ),
  undef: callable(
    "function",
    takes("hint?", (work, hint = null) =>
      Undefined.because(str(hint ?? "this value must be given", work).replace(/\.$/, ""), work.span),
    ),
  ),
};

function range(work: JinjaWork, first: PyValue, second?: PyValue, third: PyValue = 1n): bigint[] {
  const [start, stop] = second === undefined ? [0n, asInteger(first)] : [asInteger(first), asInteger(second)];
  const step = asInteger(third);
  if (step === 0n) throw new JinjaError("the step of a range is zero");
  const length = Math.max(0, Number((stop - start + step + (step > 0n ? -1n : 1n)) / step));
  work.members(length * Math.ceil((String(start).length + String(stop).length) / 40));
  return Array.from({ length }, (_, index) => start + BigInt(index) * step);
}

function cycler(items: readonly PyValue[]): PyObject {
  if (items.length === 0) throw new JinjaError("there is nothing to cycle through");
  let position = 0;
  const next = callable("method", () => items[position++ % items.length] ?? null);
  const reset = callable("method", () => {
    position = 0;
    return null;
  });
  return new PyObject("cycler", (name) => {
    if (name === "current") return items[position % items.length];
    return name === "next" ? next : name === "reset" ? reset : undefined;
  });
}

function joiner(separator: PyValue): PyObject {
  let calls = 0;
  return callable("function", () => (calls++ === 0 ? "" : separator));
}
