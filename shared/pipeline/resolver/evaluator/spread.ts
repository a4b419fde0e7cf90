import { type Argument, type Expression, isSpread, relationshipKind } from "../../parser/ast.ts";
import { isBuiltInArgument, parameterFor, repeatedArgument } from "../binder/signature.ts";
import type { Evaluate, EvaluatedStatement, Site } from "../compiler/frame.ts";
import { siteOf } from "../compiler/site.ts";
import type { Budget } from "../values/budget.ts";
import { mismatch } from "../values/mismatch.ts";
import { isMap, type Value, type ValueMap } from "../values/value.ts";

/** Keys may come from a node, so a statement keeps only this many sites. */
const MAX_SITES = 256;
const KEY_WORK = 8;

/**
 * Turns a statement with `* => $map` into one that has `key => $map.key` for each key. All that follows, from the
 * checks of arguments to the define cache and `mosa why`, then treats it as any other.
 */
export function spreadMaps({ site, names, values }: EvaluatedStatement, budget: Budget): EvaluatedStatement {
  const keys: string[][] = [];
  const spread: Value[] = [];
  site.syntax.arguments.forEach((argument, index) => {
    const value = values[index] ?? null;
    if (!isSpread(argument)) return void spread.push(value);
    keys[index] = [];
    for (const [key, member] of entriesOf(value, argument)) {
      budget.spend(KEY_WORK + (key.length >> 3), argument.value);
      keys[index].push(key);
      spread.push(member);
    }
  });
  const id = JSON.stringify(keys);
  let spelled = site.spelledOut?.get(id);
  if (spelled === undefined) {
    spelled = spellOut(site, keys, budget);
    if (site.spelledOut !== undefined && site.spelledOut.size < MAX_SITES) site.spelledOut.set(id, spelled);
  }
  return { site: spelled, names, values: spread };
}

function entriesOf(value: Value, { value: span }: Argument): ValueMap {
  if (value === null) return new Map();
  if (isMap(value)) return value;
  throw mismatch("* takes a map of arguments", value, span, undefined, "invalid-argument");
}

function spellOut(site: Site, keys: readonly (readonly string[] | undefined)[], budget: Budget): Site {
  const { syntax, variables, definition, title } = site;
  const passed = syntax.arguments.flatMap(
    (argument, index) => keys[index]?.map((key) => entryArgument(argument, key)) ?? argument,
  );
  const repeated = repeatedArgument(passed);
  if (repeated !== undefined) throw repeated;
  // A standard type is compiled for each set of keys, so an unknown one must not get that far.
  if (definition !== undefined) {
    for (const argument of passed)
      if (!isBuiltInArgument(definition, argument, null)) parameterFor(definition, argument, null, budget);
  }
  const compiled = site.arguments.flatMap(
    (evaluate, index) =>
      keys[index]?.map(
        (key): Evaluate =>
          (frame) =>
            (evaluate(frame) as ValueMap).get(key) ?? null,
      ) ?? evaluate,
  );
  return siteOf({ ...syntax, arguments: passed }, variables, definition, title, compiled);
}

function entryArgument({ file, start, value: map }: Argument, key: string): Argument {
  const span = { file, start: map.start, end: map.end };
  const value: Expression = {
    kind: "access",
    ...span,
    target: map,
    key: { kind: "literal", ...span, value: key },
    dotted: true,
  };
  return { file, start, end: map.end, key, relationship: relationshipKind(key), value, map };
}
