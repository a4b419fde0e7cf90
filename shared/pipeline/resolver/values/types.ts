import { DiagnosticError } from "../../diagnostics/error.ts";
import type { Span } from "../../diagnostics/span.ts";
import { didYouMean, listed, quoted } from "../../diagnostics/wording.ts";
import type { TypeNode } from "../../parser/ast.ts";
import type { Budget } from "./budget.ts";
import { describeValue, secretMisuse, withArticle } from "./mismatch.ts";
import { scalarText } from "./text.ts";
import { isArray, Secret, typeOf, type Value } from "./value.ts";

export function conforms(value: Value, type: TypeNode, budget: Budget, span: Span): boolean {
  if (type.names.includes(typeOf(value))) return true;
  if (typeof value === "string") return type.literals.includes(value);
  if (!isArray(value)) return false;
  budget.spend(value.length * type.arrays.length, span);
  return type.arrays.some((member) => value.every((item) => conforms(item, member, budget, span)));
}

/** The error for a value that does not conform. `subject` reads like "The argument mode". */
export function typeViolation(
  subject: string,
  value: Value,
  type: TypeNode,
  budget: Budget,
  span: Span,
): DiagnosticError {
  const [member] = type.arrays;
  const item =
    member && isArray(value) ? value.find((each) => !conforms(each, member, budget, span)) : undefined;
  const [invalid, wanted] = item !== undefined && member ? [item, member] : [value, type];
  const found = `${item === undefined ? "" : "an array that holds "}${describeValue(invalid)}`;
  const message = `${subject} must be ${describeType(type)}, not ${found}.`;
  if (invalid instanceof Secret) return secretMisuse(message, span);
  return new DiagnosticError("invalid-argument", message, span, {
    suggestion: suggestionFor(invalid, wanted),
  });
}

function suggestionFor(value: Value, type: TypeNode): string | undefined {
  const text = scalarText(value);
  if (text === undefined) return undefined;
  if (typeof value !== "string" && type.names.includes("string")) return `Write ${quoted(text)}, in quotes.`;
  if (type.names.includes("boolean") && /^(?:true|false)$/.test(text))
    return `Write ${text}, without quotes.`;
  if (type.names.includes("number") && /^[1-9]\d*$/.test(text)) return `Write ${text}, without quotes.`;
  if (type.arrays.length > 0 && type.literals.length === 0) return `For one member, write [${quoted(text)}].`;
  return didYouMean(text, type.literals);
}

function describeType({ names, literals, arrays }: TypeNode): string {
  const members = arrays.map((member) => `an array of ${describeMembers(member)}`);
  return listed([...literals.map(quoted), ...names.map(withArticle), ...members], "or");
}

function describeMembers({ names, literals, arrays }: TypeNode): string {
  const plurals = names.map((name) => (name === "undef" || name === "bytes" ? name : `${name}s`));
  return listed([...literals.map(quoted), ...plurals, ...arrays.map(() => "arrays")], "and");
}
