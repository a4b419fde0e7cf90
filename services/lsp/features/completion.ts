import { type CompletionItem, CompletionItemKind as Kind } from "vscode-languageserver";
import type { Span } from "../../../shared/pipeline/diagnostics/span.ts";
import { TYPE_NAMES } from "../../../shared/pipeline/parser/ast.ts";
import { entryAt, ANY_KEY } from "../../../shared/reference/node-variables.ts";
import { argumentItems, choiceItems, takesReferences } from "./argument-items.ts";
import { type Caret, definitionAround } from "./caret.ts";
import { type CompletionContext, contextAt } from "./context.ts";
import { itemOf } from "./item.ts";
import { functionItems, typeItems, variableItems } from "./name-items.ts";
import { stringItems } from "./string-items.ts";

export interface Completion {
  /** What an item takes the place of. */
  readonly replaced: Span;
  /** The editor filters them by what is typed. */
  readonly items: readonly CompletionItem[];
}

export function complete(caret: Caret): Completion {
  const { file, offset } = caret;
  const context = contextAt(file.text.slice(0, offset), definitionAround(caret)?.syntax.start ?? 0);
  const replaced = { file, start: context.start, end: offset };
  return { replaced, items: itemsFor(context, caret, file.text.slice(context.start, offset)) };
}

function itemsFor(
  { expected, loopVariables }: CompletionContext,
  caret: Caret,
  typed: string,
): CompletionItem[] {
  switch (expected.kind) {
    case "nothing":
      return [];
    case "definition":
      return keywords("node", "class", "define single", "define multiple", "function", "const");
    case "parameter-type":
      return keywords(...TYPE_NAMES);
    case "statement":
      return definitionAround(caret)?.syntax.form === "function"
        ? [...keywords("if", "else", "for", "return"), ...functionItems(caret)]
        : [
            ...typeItems(caret),
            ...keywords("if", "else", "for", "include"),
            ...functionItems(caret, ["fail", "warn"]),
          ];
    case "key":
      return argumentItems(caret, expected.declaration);
    case "variable":
      return expected.isBare
        ? [...variableItems(caret, loopVariables, ""), ...functionItems(caret)]
        : variableItems(caret, loopVariables, "$");
    case "member":
      return [...(entryAt(caret.manual.nodeVariables, expected.path)?.keys ?? [])].flatMap(
        ([key, { text }]) => (key === ANY_KEY ? [] : itemOf(key, Kind.Field, text)),
      );
    case "string":
      return stringItems(caret, expected.slot, typed);
    case "value": {
      const { slot } = expected;
      const fitting = [
        ...stringItems(caret, slot, "").flatMap(inQuotes),
        ...(slot?.kind === "argument" ? choiceItems(caret, slot) : []),
        ...(slot?.kind === "argument" && takesReferences(caret, slot) ? typeItems(caret) : []),
      ];
      const others = [...variableItems(caret, loopVariables, "$"), ...functionItems(caret)];
      const constants = slot?.kind === "argument" ? keywords("undef") : keywords("true", "false", "undef");
      return [...ranked(fitting, 0), ...ranked([...others, ...constants], 1)];
    }
  }
}

function keywords(...words: readonly string[]): CompletionItem[] {
  return words.map((word) => itemOf(word, Kind.Keyword));
}

/** Single quotes know no escapes. */
function inQuotes(item: CompletionItem): CompletionItem[] {
  return item.label.includes("'") ? [] : [{ ...item, label: `'${item.label}'`, filterText: item.label }];
}

function ranked(items: readonly CompletionItem[], rank: number): CompletionItem[] {
  return items.map((item) => ({ ...item, sortText: `${rank}${item.label}` }));
}
