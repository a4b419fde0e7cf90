import { JinjaError } from "../error.ts";
import { equals } from "../python/comparison.ts";
import { entryOf } from "../python/signature.ts";
import { callable, type PyFunction, PyObject, type PyValue, Undefined } from "../python/values.ts";
import type { JinjaWork } from "../python/work.ts";

/** Where a `for` is. A template sees it as `loop`. */
export class JinjaLoop {
  index = 0;
  readonly variable: PyObject;
  readonly items: readonly PyValue[];
  readonly depth: number;
  #lastSeen: PyValue | undefined;

  /** `descend` is what `loop(items)` does in a recursive loop. */
  constructor(items: readonly PyValue[], depth: number, descend: PyFunction | undefined, work: JinjaWork) {
    this.items = items;
    this.depth = depth;
    this.variable = new PyObject("loop", (name) => entryOf(ATTRIBUTES, name)?.(this, work), descend);
  }

  neighbour(offset: number, work: JinjaWork): PyValue {
    const item = this.items[this.index + offset];
    return item === undefined
      ? Undefined.because(`there is no ${offset < 0 ? "previous" : "next"} item`, work.span)
      : item;
  }

  hasChanged(values: PyValue, work: JinjaWork): boolean {
    const changed = this.#lastSeen === undefined || !equals(this.#lastSeen, values, work);
    this.#lastSeen = values;
    return changed;
  }
}

const ATTRIBUTES: Readonly<Record<string, (loop: JinjaLoop, work: JinjaWork) => PyValue>> = {
  index: ({ index }) => BigInt(index + 1),
  index0: ({ index }) => BigInt(index),
  revindex: ({ index, items }) => BigInt(items.length - index),
  revindex0: ({ index, items }) => BigInt(items.length - index - 1),
  first: ({ index }) => index === 0,
  last: ({ index, items }) => index === items.length - 1,
  length: ({ items }) => BigInt(items.length),
  depth: ({ depth }) => BigInt(depth + 1),
  depth0: ({ depth }) => BigInt(depth),
  previtem: (loop, work) => loop.neighbour(-1, work),
  nextitem: (loop, work) => loop.neighbour(1, work),
  changed: (loop) => callable("method", (work, values) => loop.hasChanged([...values], work)),
  cycle: (loop) =>
    callable("method", (_, values) => {
      if (values.length === 0) throw new JinjaError("there is nothing to cycle through");
      return values[loop.index % values.length] ?? null;
    }),
};
