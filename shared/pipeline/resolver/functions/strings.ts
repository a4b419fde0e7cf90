import { posix } from "node:path";
import { quoted } from "../../diagnostics/wording.ts";
import { type CallNode, constantText } from "../../parser/ast.ts";
import type { Engines } from "../engines/engines.ts";
import { Budget } from "../values/budget.ts";
import { quotedText, SQL_DIALECTS } from "../values/escaping.ts";
import { scalarText, TextBuilder } from "../values/text.ts";
import { isArray, Secret, type Value } from "../values/value.ts";
import type { FunctionCall } from "./call.ts";
import { defineFunction, type FunctionDescriptor, type FunctionTable, pure } from "./descriptor.ts";
import { compareVersions } from "./versions.ts";

export const STRING_FUNCTIONS: FunctionTable = {
  join: pure(["array", "separator?"], join),
  split: pure(["text", "separator"], split),
  replace: pure(["text", "from", "to"], replace),
  match: patternFunction((call) => capture(call) !== null),
  capture: patternFunction(capture),
  starts_with: pure(["text", "prefix"], (call) => call.string(0).startsWith(call.string(1))),
  ends_with: pure(["text", "suffix"], (call) => call.string(0).endsWith(call.string(1))),
  trim: pure(["text"], (call) => call.string(0).trim()),
  lower: pure(["text"], (call) => call.written(call.string(0).toLowerCase())),
  upper: pure(["text"], (call) => call.written(call.string(0).toUpperCase())),
  quote: pure(["words"], quote),
  sql_quote: defineFunction({
    parameters: ["text", "dialect?"],
    reads: [],
    since: "escapedSecrets",
    evaluate: sqlQuote,
  }),
  basename: pure(["path"], (call) => posix.basename(call.string(0))),
  dirname: pure(["path"], (call) => posix.dirname(call.string(0))),
  ancestors: pure(["path"], ancestors),
  version_compare: pure(["a", "b"], versionCompare),
};

function join(call: FunctionCall): Value {
  const separator = call.has(1) ? call.string(1) : "";
  const text = new TextBuilder(call);
  for (const [index, item] of call.array(0).entries()) {
    if (index > 0) text.add(separator);
    text.add(item, call.spanOf(0));
  }
  return text.finish();
}

function split(call: FunctionCall): Value {
  const text = call.string(0);
  const separator = call.string(1);
  call.budget.spend(text.length, call.span);
  if (text === "") return [];
  return separator === "" ? Array.from(text) : text.split(separator);
}

function replace(call: FunctionCall): Value {
  const [text, from, to] = [call.string(0), call.string(1), call.string(2)];
  if (from === "") throw call.refuse(1, "replace() cannot look for an empty string.");
  const pieces = text.split(from);
  call.budget.spend(pieces.length * 2, call.span);
  call.budget.write(text.length + (pieces.length - 1) * (to.length - from.length), call.span);
  return pieces.join(to);
}

function patternFunction(evaluate: (call: FunctionCall) => Value): FunctionDescriptor {
  return defineFunction({
    parameters: ["text", "pattern"],
    reads: [],
    engine: (call) => (hasTrustedPattern(call) ? undefined : "re2"),
    check: checkPattern,
    evaluate,
  });
}

/** The library's own patterns are known to take linear time, so they need no engine that guarantees it. */
function hasTrustedPattern(call: CallNode): boolean {
  return call.file.library && constantText(call.arguments[1]) !== undefined;
}

function checkPattern(call: CallNode, engines: Engines): void {
  const [, span] = call.arguments;
  const pattern = constantText(span);
  if (span === undefined || pattern === undefined || hasTrustedPattern(call)) return;
  engines.get("re2").capture("", pattern, { budget: new Budget(), span });
}

function capture(call: FunctionCall): Value {
  const text = call.string(0);
  const pattern = call.string(1);
  if (!hasTrustedPattern(call.span)) {
    return call.engines.get("re2").capture(text, pattern, { budget: call.budget, span: call.spanOf(1) });
  }
  const groups: (string | undefined)[] | null = call.engines.nativePattern(pattern).exec(text);
  return groups?.map((group) => group ?? null) ?? null;
}

function quote(call: FunctionCall): Value {
  const value = call.value(0);
  const text = new TextBuilder(call);
  for (const [index, item] of (isArray(value) ? value : [value]).entries()) {
    if (item instanceof Secret && call.edition.escapedSecrets) {
      if (index > 0) text.add(" ");
      text.add(quotedText(item, "shell", call));
      continue;
    }
    const word = scalarText(item);
    if (word === undefined) throw call.mismatch(0, "a string or an array of strings", item);
    call.budget.spend(word.length, call.span);
    text.add(`${index > 0 ? " " : ""}'${word.replaceAll("'", String.raw`'\''`)}'`);
  }
  return text.finish();
}

function sqlQuote(call: FunctionCall): Value {
  const value = call.value(0);
  const text = value instanceof Secret ? value : scalarText(value);
  if (text === undefined) throw call.mismatch(0, "a string");
  const dialect = call.has(1) ? call.string(1) : "standard";
  const escape = SQL_DIALECTS.get(dialect);
  if (escape !== undefined) return quotedText(text, escape, call);
  throw call.refuse(
    1,
    `There is no dialect ${quoted(dialect)}.`,
    "Use 'standard' for PostgreSQL and SQLite, or 'mysql'.",
  );
}

function ancestors(call: FunctionCall): Value {
  const path = call.string(0);
  const found: string[] = [];
  for (let end = path.lastIndexOf("/", path.length - 2); end > 0; end = path.lastIndexOf("/", end - 1)) {
    call.budget.read(end, call.span);
    found.push(path.slice(0, end));
  }
  if (path.startsWith("/") && path !== "/") found.push("/");
  return found;
}

function versionCompare(call: FunctionCall): Value {
  const [a, b] = [call.string(0), call.string(1)];
  call.budget.spend((a.length + b.length) * 4, call.span);
  return compareVersions(a, b);
}
