import type { CompletionItem, CompletionItemKind } from "vscode-languageserver";

/** `text` is Markdown. */
export function itemOf(label: string, kind: CompletionItemKind, text?: string): CompletionItem {
  return { label, kind, ...(text && { documentation: { kind: "markdown", value: text } }) };
}
