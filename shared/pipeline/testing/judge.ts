import { isSecretText } from "../../protocol/content.ts";
import type { Diagnostic } from "../../protocol/diagnostic.ts";
import { canonicalJson, type Json } from "../../protocol/json.ts";
import { DiagnosticError, diagnosticOf } from "../diagnostics/error.ts";
import type { Span } from "../diagnostics/span.ts";
import { didYouMean, quoted } from "../diagnostics/wording.ts";
import { printReference, printValue } from "../printer/values.ts";
import { type Declaration, type Exec, referenceTo } from "../resolver/declaration.ts";
import { Re2 } from "../resolver/engines/re2.ts";
import { Budget } from "../resolver/values/budget.ts";
import { toJson } from "../resolver/values/json.ts";
import { Secret, type Value } from "../resolver/values/value.ts";
import type { TestExpectation, TestReference } from "./expectations.ts";
import type { TestedCatalog } from "./tested-catalog.ts";

/** Why a test fails. */
export interface TestFailure extends Diagnostic {
  /** Two texts that are best shown as a diff. */
  readonly expected?: string;
  /** Alone, the text that was searched. */
  readonly actual?: string;
}

type Expecting<Of extends TestExpectation["of"]> = TestExpectation & { readonly of: Of };

const MAX_SHOWN_LENGTH = 400;

export function failure(message: string, span: Span, suggestion?: string): TestFailure {
  return diagnosticOf({ code: "failed-test", message, span, details: { suggestion } });
}

export function shownReference({ type, name }: TestReference): string {
  return printReference(type, [name]);
}

export function requireDeclared(catalog: TestedCatalog, subject: TestReference, span: Span): Declaration {
  const found = catalog.find(subject);
  if (found !== undefined) return found;
  const suggestion = didYouMean(shownReference(subject), catalog.references, String);
  throw new DiagnosticError("failed-test", `${shownReference(subject)} is not declared.`, span, {
    suggestion,
  });
}

export function judgeArgument(
  catalog: TestedCatalog,
  { subject, key, value, span }: Expecting<"argument">,
): TestFailure | undefined {
  const declaration = requireDeclared(catalog, subject, span);
  const actual = catalog.argument(declaration, key);
  if (actual !== undefined) return judgeValue(`${key} of ${shownReference(subject)}`, actual, value, span);
  const suggestion = didYouMean(key, declaration.definition.parameters.keys(), String);
  return failure(`${shownReference(subject)} has no argument ${key}.`, span, suggestion);
}

export function judgeValue(
  what: string,
  actual: Value,
  expected: Value,
  span: Span,
): TestFailure | undefined {
  const [have, want] = [comparable(actual, span), comparable(expected, span)];
  if (canonicalJson(have) === canonicalJson(want)) return undefined;
  if (typeof have === "string" && typeof want === "string" && (have + want).includes("\n"))
    return { ...failure(`${what} differs.`, span), expected: want, actual: have };
  const shown = (value: Value): string => printValue(value, { maxLength: MAX_SHOWN_LENGTH });
  return failure(`${what} is ${shown(actual)}, not ${shown(expected)}.`, span);
}

export function judgeOrder(
  catalog: TestedCatalog,
  { of, subject, later, span }: Expecting<"order" | "refresh">,
): TestFailure | undefined {
  const [first, then] = [requireDeclared(catalog, subject, span), requireDeclared(catalog, later, span)];
  const [a, b] = [shownReference(subject), shownReference(later)];
  if (of === "refresh")
    return catalog.refreshes(first, then)
      ? undefined
      : failure(`A change to ${a} does not refresh ${b}.`, span);
  const pair = catalog.unordered(first, then);
  if (pair === undefined) return undefined;
  if (catalog.unordered(then, first) === undefined) return failure(`${a} comes after ${b}.`, span);
  const [x, y] = [pair[0] === first ? a : referenceTo(pair[0]), pair[1] === then ? b : referenceTo(pair[1])];
  return failure(`Nothing puts ${x} before ${y}.`, span);
}

export function judgeFile(
  catalog: TestedCatalog,
  { path, is, text, span }: Expecting<"file">,
): TestFailure | undefined {
  const files = catalog.files();
  const content = files.get(path);
  if (content === undefined)
    return failure(`Nothing declares the content of ${path}.`, span, didYouMean(path, files.keys(), String));
  const actual = textOfContent(content);
  const unless = (holds: boolean, message: string): TestFailure | undefined =>
    holds ? undefined : { ...failure(message, span), actual };
  switch (is) {
    case "equals":
      return actual === text ? undefined : { ...failure(`${path} differs.`, span), expected: text, actual };
    case "contains":
      return unless(actual.includes(text), `${path} does not contain ${quoted(text)}.`);
    case "lacks":
      return unless(!actual.includes(text), `${path} contains ${quoted(text)}.`);
    case "matches": {
      const match = new Re2().capture(actual, `(?m)${text}`, { budget: new Budget(), span });
      return unless(match !== null, `${path} does not match ${quoted(text)}.`);
    }
  }
}

export function isExpected({ of, code, text }: Expecting<"error" | "warning">, found: Diagnostic): boolean {
  return found.severity === of && (code ?? found.code) === found.code && found.message.includes(text);
}

/** A test can write only data, so bytes are compared as text, and a secret or a reference as it is printed. */
function comparable(value: Value, span: Span): Json {
  const other = (each: Value): string => {
    if (each instanceof Uint8Array) return textOfContent(each);
    return each instanceof Secret ? textOfContent({ $secret: each.parts }) : printValue(each);
  };
  return toJson(value, { budget: new Budget(), span }, { other });
}

function textOfContent(content: NonNullable<Exec["stdin"]>): string {
  if (!isSecretText(content)) return Buffer.from(content).toString();
  const text = (part: Secret["parts"][number]): string =>
    typeof part === "string" ? part : `\${${printValue(new Secret([part]))}}`;
  return content.$secret.map(text).join("");
}
