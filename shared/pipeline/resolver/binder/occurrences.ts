import type { Span } from "../../diagnostics/span.ts";
import { type DeclarationNode, isSpread, leadingWord, type ReferenceNode } from "../../parser/ast.ts";
import { stringLiteralsIn } from "../../parser/walk.ts";
import type { Binder } from "./binder.ts";
import { type Bindings, Unresolved } from "./bindings.ts";
import { CLASS_TYPE, type Definition } from "./definition.ts";

/** One use of a name, and where that name is defined. */
export interface Occurrence {
  readonly kind: "variable" | "constant" | "parameter" | "function" | "type" | "class" | "declaration";
  readonly use: Span;
  /** Empty for what the language defines, or a standard type that is never declared. Undefined if nothing does. */
  readonly definedAt: readonly Span[] | undefined;
}

/** A definition's bindings as spans, in source order, for a tool that starts from a place in the text, as an editor does. */
export function occurrencesIn(definition: Definition, binder: Binder): Occurrence[] {
  const bindings = binder.bindingsOf(definition);
  const found: Occurrence[] = [];
  for (const [use, binding] of bindings.variables) {
    const definedAt = spansOf(binding, (target) => {
      if (target.kind === "constant") return target.definition.syntax.names;
      return target.kind === "variable" ? target.variable.sources.map(({ name }) => name) : [];
    });
    found.push({ kind: bindings.constants.has(use) ? "constant" : "variable", use, definedAt });
  }
  for (const [call, { syntax }] of bindings.ownFunctions)
    found.push({ kind: "function", use: leadingWord(call, call.name), definedAt: syntax.names });
  for (const [call, binding] of bindings.functions)
    found.push({
      kind: "function",
      use: leadingWord(call, call.name),
      definedAt: spansOf(binding, () => []),
    });
  for (const [use, binding] of bindings.classes)
    found.push({ kind: "class", use, definedAt: spansOf(binding, ({ syntax }) => syntax.names) });
  return found
    .concat([...bindings.declarations.keys()].flatMap((node) => inDeclaration(node, bindings)))
    .concat([...bindings.references.keys()].flatMap((node) => inReference(node, bindings, binder)))
    .sort((a, b) => a.use.start - b.use.start);
}

function inDeclaration(node: DeclarationNode, bindings: Bindings): Occurrence[] {
  const binding = bindings.declarations.of(node);
  const definedAt = spansOf(binding, (target) => (target === "class" ? [] : target.syntax.names));
  const declared = bindings.definitionsDeclaredBy(node);
  const passed =
    declared.length === 0
      ? []
      : node.arguments.filter((each) => each.relationship === undefined && !isSpread(each));
  const parameters = passed.map((use): Occurrence => {
    const names = declared.flatMap((definition) => definition.parameters.get(use.key)?.name ?? []);
    return { kind: "parameter", use, definedAt: names.length > 0 ? names : undefined };
  });
  return [{ kind: "type", use: leadingWord(node, node.type), definedAt }, ...parameters];
}

function inReference(node: ReferenceNode, bindings: Bindings, binder: Binder): Occurrence[] {
  const type = bindings.references.of(node);
  const definedAt = spansOf(
    type,
    () => binder.definitions.findDefine(node.type, node.file)?.syntax.names ?? [],
  );
  const typeName: Occurrence = { kind: "type", use: leadingWord(node, node.type), definedAt };
  if (type instanceof Unresolved || type === CLASS_TYPE) return [typeName];
  const names = node.names.flatMap(stringLiteralsIn).map(({ text, span }): Occurrence => {
    const titles = binder.titles.find(type, text);
    return { kind: "declaration", use: span, definedAt: titles.length > 0 ? titles : undefined };
  });
  return [typeName, ...names];
}

function spansOf<T>(binding: T | Unresolved, spans: (target: T) => readonly Span[]): Occurrence["definedAt"] {
  return binding instanceof Unresolved ? undefined : spans(binding);
}
