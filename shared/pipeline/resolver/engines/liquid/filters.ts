import { type FilterImplOptions, type Liquid as Engine, toValueSync } from "liquidjs";
import { marking, TemplateError } from "./error.ts";
import { checkedOperand } from "./markup.ts";
import { signatureOf } from "./signatures.ts";
import { numberIn, TemplateMap, unsuitable } from "./values.ts";

type Handler = Extract<FilterImplOptions, (...operands: never[]) => unknown>;

/** Makes each of an engine's filters refuse what it would misread. */
export function registerStrictFilters(engine: Engine): void {
  const original = { ...engine.filters };
  const corrected = correctedFilters(original as Record<string, Handler>);
  for (const [name, handler] of Object.entries({ ...original, ...corrected }))
    if (typeof handler === "function") engine.registerFilter(name, checked(name, handler));
}

function checked(name: string, handler: Handler): Handler {
  const { operands: kinds } = signatureOf(name);
  return function (...passed: unknown[]) {
    return marking(this.token, () => {
      const operands = passed.map((value, index) => checkedOperand(name, kinds[index] ?? "value", value));
      const result: unknown = toValueSync(Reflect.apply(handler, this, operands));
      return kinds[0] === "number" || kinds[0] === "term" ? exact(name, result as number) : result;
    });
  };
}

function exact(filter: string, result: number): number {
  if (Math.abs(result) <= Number.MAX_SAFE_INTEGER) return result;
  throw new TemplateError(`the result of ${filter} is too large to be exact`);
}

function correctedFilters(original: Readonly<Record<string, Handler>>): Record<string, Handler> {
  const grouping = (name: string): Handler =>
    function (...operands: unknown[]) {
      const groups = toValueSync(Reflect.apply(original[name] as Handler, this, operands)) as object[];
      return groups.map((group) => Object.assign(new TemplateMap(), group));
    };
  return {
    group_by: grouping("group_by"),
    group_by_exp: grouping("group_by_exp"),
    to_integer(value: unknown) {
      const number = typeof value === "boolean" ? Number(value) : numberIn(value);
      if (number === undefined) throw unsuitable("to_integer", "a number", value);
      return exact("to_integer", Math.trunc(number));
    },
    sum(items: unknown, path?: string) {
      const terms: unknown = path ? toValueSync(original.map?.call(this, items, path)) : items;
      let sum = 0;
      for (const term of [terms].flat()) {
        const number = typeof term === "boolean" ? Number(term) : numberIn(term ?? 0);
        if (number === undefined) throw unsuitable("sum", "numbers", term);
        sum += number;
      }
      return exact("sum", sum);
    },
  };
}
