import { didYouMean, quoted } from "../../../../diagnostics/wording.ts";
import { JinjaError } from "../error.ts";
import { Dict, type PyKeywords, type PyValue, Tuple, Undefined } from "../python/values.ts";
import type { JinjaMacro } from "../syntax/ast.ts";
import type { JinjaEvaluator } from "./evaluator.ts";
import type { JinjaScope } from "./scope.ts";

/** Puts the arguments of a macro's call into the scope of that call. */
export function bindArguments(
  { name: macro, parameters, extras }: JinjaMacro,
  positional: readonly PyValue[],
  keywords: PyKeywords,
  scope: JinjaScope,
  evaluator: JinjaEvaluator,
): void {
  const unused = new Map(keywords);
  const lacking = (what: string): Undefined =>
    new Undefined(() => new JinjaError(`the macro ${macro} was given no ${what}`));
  for (const [index, { name, fallback }] of parameters.entries()) {
    const given = index < positional.length ? positional[index] : unused.get(name);
    if (index >= positional.length) unused.delete(name);
    if (given !== undefined) scope.own.set(name, given);
    else scope.own.set(name, fallback === undefined ? lacking(name) : evaluator.value(fallback, scope));
  }
  if (extras.has("caller")) {
    scope.own.set("caller", unused.get("caller") ?? lacking("caller"));
    unused.delete("caller");
  }
  const [surplus] = unused.keys();
  if (extras.has("kwargs")) scope.own.set("kwargs", new Dict(unused));
  else if (surplus !== undefined) {
    const suggestion = didYouMean(
      surplus,
      parameters.map(({ name }) => name),
      String,
    );
    throw new JinjaError(`the macro ${macro} takes no further argument ${quoted(surplus)}`, { suggestion });
  }
  if (extras.has("varargs")) scope.own.set("varargs", new Tuple(positional.slice(parameters.length)));
  else if (positional.length > parameters.length)
    throw new JinjaError(`the macro ${macro} is given too many arguments`);
}
