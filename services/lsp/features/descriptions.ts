import { type Span, textOf } from "../../../shared/pipeline/diagnostics/span.ts";
import { shortened } from "../../../shared/pipeline/diagnostics/wording.ts";
import { type ParameterNode, valueOfConstant } from "../../../shared/pipeline/parser/ast.ts";
import { type Definition, isDefine } from "../../../shared/pipeline/resolver/binder/definition.ts";
import type { VariableSource } from "../../../shared/pipeline/resolver/binder/scope.ts";
import type { Manual } from "../../../shared/reference/manual.ts";

// What hover and completion say of a name, in Markdown.

export function describeDefinition(definition: Definition, manual: Manual): string {
  const { syntax, name } = definition;
  if (syntax.file.library) return manual.types.get(name)?.text ?? "";
  if (syntax.form === "const")
    return described(`const $${name} = ${shortened(textOf(valueOfConstant(syntax)))}`, commentAbove(syntax));
  const parameters = syntax.parameters.map(signatureOf);
  const list = parameters.length > 3 ? `\n  ${parameters.join(",\n  ")},\n` : parameters.join(", ");
  const heading = `${isDefine(syntax) ? "define " : ""}${syntax.form} ${name}`;
  return described(syntax.parameterList ? `${heading}(${list})` : heading, commentAbove(syntax));
}

export function describeArgument(
  definition: Definition | undefined,
  key: string,
  manual: Manual,
): string | undefined {
  const parameter = definition?.syntax.parameters.find(({ name }) => name.text === key);
  if (definition === undefined || parameter === undefined) return manual.commonArguments.get(key);
  const text = parameter.file.library
    ? manual.types.get(definition.name)?.arguments.get(key)
    : commentOn(parameter);
  return described(signatureOf(parameter), text);
}

export function describeVariable({ kind, name, expression }: VariableSource, { syntax }: Definition): string {
  const parameter = syntax.parameters.find((each) => each.name === name);
  if (parameter !== undefined) return described(signatureOf(parameter), commentOn(parameter));
  if (kind === "loop" || expression === undefined) return described(`$${name.text}`, "A loop's variable.");
  return described(`$${name.text} = ${shortened(textOf(expression))}`, commentAbove(name));
}

export function describeFunction(name: string, manual: Manual): string | undefined {
  const entry = manual.functions.get(name);
  return entry && described(entry.signature, entry.text);
}

function signatureOf({ name, type, defaultValue }: ParameterNode): string {
  return `$${name.text}${type ? `: ${type.text}` : ""}${defaultValue ? ` = ${shortened(textOf(defaultValue))}` : ""}`;
}

/** The fence is longer than any row of backticks in the code, so that no string can end it. */
export function described(code: string, text = "", language = "mosa"): string {
  const fence = "`".repeat(Math.max(2, ...(code.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence}${language}\n${code}\n${fence}\n\n${text}`.trimEnd();
}

/** A parameter on a line of its own may also have its comment after it. */
function commentOn(parameter: ParameterNode): string {
  const rest = parameter.file.text.slice(parameter.end, parameter.end + 1000);
  return commentAbove(parameter) || (/^,?[ \t]*(?:#|\/\/) ?(.*)/.exec(rest)?.[1] ?? "");
}

const LINE_COMMENT = /^\s*(?:#+|\/\/+) ?/;
const MAX_COMMENT_LENGTH = 20_000;

/** The comment that ends on the line above, without its marks, if the span starts its own line. */
function commentAbove({ file, start }: Span): string {
  const lines = file.text.slice(Math.max(0, start - MAX_COMMENT_LENGTH), start).split("\n");
  if (lines.pop()?.trim() !== "") return "";
  if (lines.at(-1)?.trimEnd().endsWith("*/")) {
    const block = lines.slice(lines.findLastIndex((line) => line.includes("/*")));
    if (!block[0]?.trimStart().startsWith("/*")) return "";
    return block
      .map((line) => line.replace(/\s*\*+\/\s*$|^\s*(?:\/\*+|\*(?!\/))? ?/g, ""))
      .join("\n")
      .trim();
  }
  const comment = lines.slice(lines.findLastIndex((line) => !LINE_COMMENT.test(line)) + 1);
  return comment.map((line) => line.replace(LINE_COMMENT, "")).join("\n");
}
