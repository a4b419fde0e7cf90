import type { Code } from "../../diagnostics/codes.ts";
import { DiagnosticError } from "../../diagnostics/error.ts";
import type { Span } from "../../diagnostics/span.ts";
import { quoted } from "../../diagnostics/wording.ts";
import type { TypeName } from "../../parser/ast.ts";
import { amountOf, Secret, typeOf, type Value } from "./value.ts";

export function withArticle(type: TypeName): string {
  if (type === "undef" || type === "bytes") return type;
  return type === "array" ? "an array" : `a ${type}`;
}

export function describeValue(value: Value): string {
  if (typeof value === "string") return `the string ${quoted(value)}`;
  if (typeof value === "boolean") return String(value);
  const amount = amountOf(value);
  return amount === undefined ? withArticle(typeOf(value)) : `the number ${amount}`;
}

/** The error for a value of the wrong type. `requirement` reads like "A condition must be a boolean". */
export function mismatch(
  requirement: string,
  value: Value,
  span: Span,
  suggestion?: string,
  code: Code = "type-mismatch",
): DiagnosticError {
  if (value instanceof Secret) return secretMisuse(`${requirement}, not a secret.`, span);
  return new DiagnosticError(code, `${requirement}, not ${describeValue(value)}.`, span, { suggestion });
}

export function secretMisuse(message: string, span: Span): DiagnosticError {
  const suggestion =
    "A secret can be interpolated, joined or put through a template, and end up in stdin, env or a guard.";
  return new DiagnosticError("secret-misuse", message, span, { suggestion });
}
