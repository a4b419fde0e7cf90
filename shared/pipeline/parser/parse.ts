import { DiagnosticError } from "../diagnostics/error.ts";
import type { DiagnosticList } from "../diagnostics/list.ts";
import { type SourceFile, textOf } from "../diagnostics/span.ts";
import { didYouMean, listed } from "../diagnostics/wording.ts";
import type { Edition } from "../edition.ts";
import {
  type Block,
  type DefinitionNode,
  type Manifest,
  type Name,
  type ParameterNode,
  TYPE_NAMES,
  type TypeName,
  type TypeNode,
} from "./ast.ts";
import { Cursor } from "./cursor.ts";
import { parseExpression } from "./expressions.ts";
import { atDefinition, parseBlock } from "./statements.ts";

export type Heading = Pick<DefinitionNode, "form" | "names"> & ParameterList;
type ParameterList = Pick<DefinitionNode, "parameters" | "parameterList">;

/** Reports each syntax error and goes on. If there are any, the manifest holds the statements that did parse. */
export function parseManifest(file: SourceFile, diagnostics: DiagnosticList, edition?: Edition): Manifest {
  const cursor = new Cursor(file, edition?.extendedLanguage ?? true);
  const definitions: DefinitionNode[] = [];
  while (!cursor.at("end") && !diagnostics.full) {
    const { start } = cursor;
    const definition = diagnostics.attempt(() => parseDefinition(cursor, diagnostics));
    if (definition !== undefined) definitions.push(definition);
    else {
      if (cursor.start === start) cursor.advance();
      skipToDefinition(cursor);
    }
  }
  return { file, definitions, comments: cursor.comments };
}

function skipToDefinition(cursor: Cursor): void {
  while (!cursor.at("end") && !atDefinition(cursor)) cursor.advance();
}

export function parseDefinition(cursor: Cursor, diagnostics: DiagnosticList): DefinitionNode {
  const { file, start } = cursor;
  cursor.depth = 0;
  cursor.truncated = false;
  cursor.uses = { types: new Set(), calls: [] };
  const heading = parseHeading(cursor);
  cursor.inFunction = heading.form === "function";
  const body = (heading.form === "const" ? parseConstantValue : parseBlock)(cursor, diagnostics);
  return { file, start, end: body.end, ...heading, body, uses: cursor.uses };
}

export function parseHeading(cursor: Cursor): Heading {
  if (cursor.acceptWord("node")) {
    const names: [Name, ...Name[]] = [parsePattern(cursor)];
    while (cursor.accept(",") && !cursor.at("{")) names.push(parsePattern(cursor));
    return { form: "node", names, parameters: [], parameterList: undefined };
  }
  if (cursor.acceptWord("class")) {
    return { form: "class", names: [parseClassName(cursor)], ...parseParameters(cursor) };
  }
  if (cursor.extended && cursor.acceptWord("function")) {
    return {
      form: "function",
      names: [cursor.name("word", "the name of a function")],
      ...parseParameters(cursor),
    };
  }
  if (cursor.extended && cursor.acceptWord("const")) {
    const name = cursor.name("variable", "the name of a constant, such as $port");
    return { form: "const", names: [name], parameters: [], parameterList: undefined };
  }
  if (!cursor.acceptWord("define")) throw notADefinition(cursor);
  const form = cursor.atWord("single") ? "single" : "multiple";
  if (!cursor.acceptWord(form)) throw cursor.unexpected("'single' or 'multiple' after define");
  return { form, names: [cursor.name("word", "the name of a type")], ...parseParameters(cursor) };
}

function notADefinition(cursor: Cursor): DiagnosticError {
  const wanted = cursor.extended ? "node, class, define, function or const" : "node, class or define";
  if (cursor.extended && cursor.at("variable"))
    return cursor.unexpected(wanted, `Move it into a block, or share it with const $${cursor.value} = ….`);
  const suggestion = "Declarations and variables go inside a block, such as node default { … }.";
  return cursor.unexpected(wanted, cursor.at("word") || cursor.at("variable") ? suggestion : undefined);
}

/** A constant whose value does not parse is kept, as `undef`, so that its uses can still be bound. */
function parseConstantValue(cursor: Cursor, diagnostics: DiagnosticList): Block {
  const { file, previousEnd: afterName } = cursor;
  let value = diagnostics.attempt(() => {
    cursor.expect("=");
    return parseExpression(cursor);
  });
  if (value === undefined) {
    // The failed expression may have taken the first word of the next definition.
    cursor.resumeAt(afterName);
    skipToDefinition(cursor);
    value = { kind: "literal", file, start: afterName, end: afterName, value: null };
  }
  const span = { file, start: value.start, end: value.end };
  return { ...span, statements: [{ kind: "return", ...span, value }] };
}

function parsePattern(cursor: Cursor): Name {
  return cursor.name(cursor.atWord("default") ? "word" : "string", "a node's name in quotes, or default");
}

/** A class is referred to only in strings and run lists, so its name may hold hyphens, as a role's does. */
function parseClassName(cursor: Cursor): Name {
  const { file, start } = cursor;
  if (!cursor.at("word")) throw cursor.unexpected("the name of a class");
  const pattern = /\w+(?:(?:-|::)\w+)*/y;
  pattern.lastIndex = start;
  const [text = ""] = pattern.exec(file.text) ?? [];
  cursor.resumeAt(start + text.length);
  return { file, start, end: start + text.length, text };
}

function parseParameters(cursor: Cursor): ParameterList {
  const { file, start } = cursor;
  if (!cursor.accept("(")) return { parameters: [], parameterList: undefined };
  const parameters = cursor.list(")", parseParameter);
  return { parameters, parameterList: { file, start, end: cursor.previousEnd } };
}

export function parseParameter(cursor: Cursor): ParameterNode {
  const name = cursor.name("variable", "a parameter, such as $port");
  const type = cursor.accept(":") ? parseType(cursor) : undefined;
  const defaultValue = cursor.accept("=") ? parseExpression(cursor) : undefined;
  return { file: name.file, start: name.start, end: cursor.previousEnd, name, type, defaultValue };
}

function parseType(cursor: Cursor): TypeNode {
  const names: TypeName[] = [];
  const literals: string[] = [];
  const arrays: TypeNode[] = [];
  const written: string[] = [];
  cursor.descend();
  do {
    const first = textOf(cursor.span);
    if (cursor.at("string")) literals.push(cursor.name("string", "a string").text);
    else if (cursor.accept("[")) {
      arrays.push(parseType(cursor));
      cursor.expect("]");
    } else names.push(parseTypeName(cursor));
    written.push(first === "[" ? `[${arrays.at(-1)?.text}]` : first);
  } while (cursor.accept("|"));
  cursor.depth--;
  return { names, literals, arrays, text: written.join(" | ") };
}

function parseTypeName(cursor: Cursor): TypeName {
  const word = cursor.name("word", "a type, such as string");
  const name = TYPE_NAMES.find((known) => known === word.text);
  if (name !== undefined) return name;
  const suggestion = didYouMean(word.text, TYPE_NAMES, String) ?? `Use ${listed(TYPE_NAMES, "or")}.`;
  throw new DiagnosticError("syntax", `No value has the type ${word.text}.`, word, { suggestion });
}
