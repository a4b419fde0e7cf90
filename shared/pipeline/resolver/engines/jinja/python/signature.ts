import { didYouMean, quoted } from "../../../../diagnostics/wording.ts";
import { JinjaError } from "../error.ts";
import type { PyFunction, PyValue } from "./values.ts";
import type { JinjaWork } from "./work.ts";

export type PyFunctions = Readonly<Record<string, PyFunction>>;

/**
 * A function whose arguments are passed by position or by name, as in Python. `signature` lists their names, and an
 * optional one ends in `?`. If that is not passed, the parameter's default in `run` holds.
 */
export function takes(
  signature: string,
  run: (work: JinjaWork, ...values: PyValue[]) => PyValue,
): PyFunction {
  const parameters = signature.split(" ").filter(Boolean);
  const names = parameters.map((parameter) => parameter.replace("?", ""));
  const required = parameters.filter((parameter) => !parameter.endsWith("?"));
  return (work, positional, keywords) => {
    if (positional.length > names.length) throw new JinjaError("this call has too many arguments");
    const values = [...positional];
    for (const [name, value] of keywords) {
      const index = names.indexOf(name);
      if (index < 0)
        throw new JinjaError(`there is no argument ${quoted(name)}`, { suggestion: didYouMean(name, names) });
      if (index < positional.length) throw new JinjaError(`the argument ${name} is given twice`);
      values[index] = value;
    }
    const missing = required.find((_, index) => values[index] === undefined);
    if (missing !== undefined) throw new JinjaError(`the argument ${missing} is missing`);
    return run(work, ...values);
  };
}

/** Reads a table's own entry, so that a template cannot name `constructor`. */
export function entryOf<T>(table: Readonly<Record<string, T>>, name: string): T | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}
