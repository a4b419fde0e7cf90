import { posix } from "node:path";
import type { Span } from "../../../shared/pipeline/diagnostics/span.ts";
import type * as Ast from "../../../shared/pipeline/parser/ast.ts";
import { constantText } from "../../../shared/pipeline/parser/ast.ts";
import { type Bindings, Unresolved } from "../../../shared/pipeline/resolver/binder/bindings.ts";
import type { Definition } from "../../../shared/pipeline/resolver/binder/definition.ts";
import { type Occurrence, occurrencesIn } from "../../../shared/pipeline/resolver/binder/occurrences.ts";
import { keysIn } from "../../../shared/pipeline/resolver/functions/lookup.ts";
import { matchesGlob } from "../../../shared/protocol/glob.ts";
import { type Caret, definitionAround, touches } from "./caret.ts";

/** What the text at a caret stands for. */
export type CaretSubject =
  | Occurrence
  /** A key of a declaration. `definitions` are the define, or the classes, that it is passed to. */
  | { readonly kind: "argument"; readonly use: Ast.Argument; readonly definitions: readonly Definition[] }
  /** `$facts` or `$node`, with the keys up to the caret. */
  | { readonly kind: "node"; readonly use: Span; readonly keys: readonly string[] }
  | { readonly kind: "data"; readonly use: Span; readonly keys: readonly string[] }
  /** The files that a path may name, by their paths in the policy. */
  | { readonly kind: "files"; readonly use: Span; readonly paths: readonly string[] };

/** The built-in functions whose first argument is a path in the policy. */
export const FILE_FUNCTIONS: readonly string[] = ["template", "source", "data", "files"];

export function subjectAt(caret: Caret): CaretSubject | undefined {
  const definition = definitionAround(caret);
  if (definition === undefined) return undefined;
  const bindings = caret.policy.binder.bindingsOf(definition);
  const isHere = ({ use }: CaretSubject): boolean => touches(caret, use);
  const names = [...definedNames(definition, bindings), ...occurrencesIn(definition, caret.policy.binder)];
  return (
    nodeKeyAt(caret, bindings) ??
    argumentAt(caret, bindings) ??
    names.findLast(isHere) ??
    readAt(caret, bindings) ??
    sourceAt(caret, bindings)
  );
}

function definedNames({ syntax: { form, names } }: Definition, { sources }: Bindings): Occurrence[] {
  const variables = [...sources].map(([use, { variable }]): Occurrence => ({
    kind: "variable",
    use,
    definedAt: variable.sources.map(({ name }) => name),
  }));
  if (form === "node") return variables;
  const kind = form === "const" ? "constant" : form === "class" || form === "function" ? form : "type";
  return [{ kind, use: names[0], definedAt: names }, ...variables];
}

function nodeKeyAt(caret: Caret, { variables }: Bindings): CaretSubject | undefined {
  const [root, binding] = [...variables].findLast(([{ start }]) => start <= caret.offset) ?? [];
  if (root === undefined || binding instanceof Unresolved || binding?.kind !== "node") return undefined;
  const keys = [root.name];
  let { end } = root;
  for (const [written, dotted, quoted] of caret.file.text.slice(end).matchAll(/\.(\w+)|\['([^']*)'\]/gy)) {
    if (end >= caret.offset) break;
    keys.push(dotted ?? quoted ?? "");
    end += written.length;
  }
  return end >= caret.offset ? { kind: "node", use: { ...root, end }, keys } : undefined;
}

function argumentAt(caret: Caret, bindings: Bindings): CaretSubject | undefined {
  const declaration = declarationAt(caret, bindings);
  const use = declaration?.arguments.find((each) => each.end > each.start && touches(caret, each));
  return (
    declaration && use && { kind: "argument", use, definitions: bindings.definitionsDeclaredBy(declaration) }
  );
}

function declarationAt(caret: Caret, { declarations }: Bindings): Ast.DeclarationNode | undefined {
  return [...declarations.keys()].find((each) => touches(caret, each));
}

/** The first argument of the innermost call that reads data or a file. */
function readAt(caret: Caret, { functions }: Bindings): CaretSubject | undefined {
  const call = [...functions.keys()].findLast(
    ({ name, arguments: [first] }) =>
      (name === "lookup" || FILE_FUNCTIONS.includes(name)) && first !== undefined && touches(caret, first),
  );
  const [use] = call?.arguments ?? [];
  if (call === undefined || use === undefined) return undefined;
  if (call.name !== "lookup") return filesNamedBy(caret, use);
  const parts = use.kind === "array" && use.items.map((item) => constantText(item) ?? null);
  const keys = keysIn(parts || (constantText(use) ?? null));
  return keys && { kind: "data", use, keys };
}

function sourceAt(caret: Caret, bindings: Bindings): CaretSubject | undefined {
  const passed = declarationAt(caret, bindings)?.arguments.find(({ key }) => key === "source");
  return passed && touches(caret, passed.value) ? filesNamedBy(caret, passed.value) : undefined;
}

/** A part of the path that only evaluation can tell stands for any text. */
function filesNamedBy({ policy }: Caret, use: Ast.Expression): CaretSubject | undefined {
  if (use.kind !== "literal" && use.kind !== "interpolation") return undefined;
  const parts = use.kind === "interpolation" ? use.parts : [use];
  const glob = posix.normalize(parts.map((part) => constantText(part) ?? "*").join(""));
  const files = policy.files.seenFrom(use);
  const paths = files.has(glob) ? [glob] : files.paths.filter((path) => matchesGlob(glob, path));
  return { kind: "files", use, paths: paths.map((path) => files.prefix + path) };
}
