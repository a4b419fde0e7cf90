import { DiagnosticError } from "../diagnostics/error.ts";
import { quoted } from "../diagnostics/wording.ts";
import {
  type CallNode,
  type Expression,
  type Iteration,
  type Name,
  type Operator,
  OPERATOR_LEVELS,
} from "./ast.ts";
import { endOfWord, startsWord, unescaped } from "./characters.ts";
import type { Cursor } from "./cursor.ts";

const OPERATORS: ReadonlyMap<string, { operator: Operator; level: number }> = new Map(
  OPERATOR_LEVELS.flatMap((operators, level) => operators.map((operator) => [operator, { operator, level }])),
);

const CONSTANTS: ReadonlyMap<string, boolean | null> = new Map([
  ["true", true],
  ["false", false],
  ["undef", null],
]);

export function parseExpression(cursor: Cursor): Expression {
  const condition = parseBinary(cursor, 0);
  if (!cursor.accept("?")) return condition;
  cursor.descend();
  const chosen = parseExpression(cursor);
  cursor.expect(":");
  const otherwise = parseExpression(cursor);
  cursor.depth--;
  return {
    kind: "ternary",
    file: cursor.file,
    start: condition.start,
    end: otherwise.end,
    condition,
    chosen,
    otherwise,
  };
}

function parseBinary(cursor: Cursor, loosest: number): Expression {
  const { file, start, depth } = cursor;
  let left = parseUnary(cursor);
  for (;;) {
    const found = OPERATORS.get(cursor.atWord("in") ? "in" : cursor.token);
    if (found === undefined || found.level < loosest) break;
    cursor.descend();
    cursor.advance();
    const right = parseBinary(cursor, found.level + 1);
    left = { kind: "binary", file, start, end: right.end, operator: found.operator, left, right };
  }
  cursor.depth = depth;
  return left;
}

function parseUnary(cursor: Cursor): Expression {
  const { file, start, token } = cursor;
  cursor.descend();
  if (token !== "!" && token !== "-") return parseAccesses(cursor, parsePrimary(cursor));
  skipPrefix(cursor);
  const operand = parseUnary(cursor);
  return { kind: "unary", file, start, end: operand.end, operator: token, operand };
}

/** Skips a token that may come before the first name in `${…}`. */
function skipPrefix(cursor: Cursor): void {
  const leading = cursor.bareVariableAt === cursor.start;
  cursor.advance();
  if (leading) cursor.bareVariableAt = cursor.start;
}

function parseAccesses(cursor: Cursor, primary: Expression): Expression {
  const { file, start } = primary;
  let target = primary;
  while (cursor.token === "." || cursor.token === "[") {
    const dotted = cursor.token === ".";
    cursor.descend();
    cursor.advance();
    const key = dotted ? literalOf(cursor.name("word", "a key after '.'")) : parseExpression(cursor);
    if (!dotted) cursor.expect("]");
    target = { kind: "access", file, start, end: cursor.previousEnd, target, key, dotted };
  }
  return target;
}

function literalOf({ file, start, end, text }: Name): Expression {
  return { kind: "literal", file, start, end, value: text };
}

function parsePrimary(cursor: Cursor): Expression {
  const { file, start, end, value } = cursor;
  switch (cursor.token) {
    case "string":
      cursor.advance();
      return { kind: "literal", file, start, end, value };
    case "variable":
      cursor.advance();
      return { kind: "variable", file, start, end, name: value };
    case "interpolation":
      return parseInterpolation(cursor);
    case "number":
      return parseNumber(cursor);
    case "word":
      return parseWord(cursor);
    case "[":
      return parseArray(cursor);
    case "{": {
      cursor.advance();
      if (cursor.extended && cursor.acceptWord("for")) return parseComprehension(cursor, start, "}");
      const entries = cursor.list("}", parseEntry);
      return { kind: "map", file, start, end: cursor.previousEnd, entries };
    }
    case "(": {
      skipPrefix(cursor);
      const inner = parseExpression(cursor);
      cursor.expect(")");
      return { kind: "group", file, start, end: cursor.previousEnd, inner };
    }
    default:
      throw cursor.unexpected("a value");
  }
}

function parseNumber(cursor: Cursor): Expression {
  const { file, start, end, value: text } = cursor;
  const value = Number(text);
  const refuse = (reason: string): DiagnosticError =>
    new DiagnosticError("invalid-number", reason, cursor.span, { suggestion: `Quote it: ${quoted(text)}.` });
  if (!/^\d+(?:\.\d+)?$/.test(text)) throw refuse(`${quoted(text)} is not a number.`);
  if (/^0\d/.test(text)) throw refuse("A number cannot have a leading zero.");
  if (value > Number.MAX_SAFE_INTEGER) throw refuse("This number is too large to be exact.");
  cursor.advance();
  return { kind: text.includes(".") ? "decimal" : "literal", file, start, end, value };
}

function parseWord(cursor: Cursor): Expression {
  const word = cursor.name("word", "a word");
  const { file, start, end, text } = word;
  const constant = CONSTANTS.get(text);
  if (constant !== undefined) return { kind: "literal", file, start, end, value: constant };
  if (cursor.at("(")) return parseCall(cursor, word);
  if (cursor.bareVariableAt === start) return { kind: "variable", file, start, end, name: text };
  if (!cursor.accept("[")) {
    const suggestion = `Write ${quoted(text)} for a string, or $${text} for a variable.`;
    const message = `Expected a value, but found the bare word ${text}.`;
    throw new DiagnosticError("syntax", message, word, { suggestion });
  }
  const names = cursor.list("]", parseExpression);
  return { kind: "reference", file, start, end: cursor.previousEnd, type: text, names };
}

export function parseCall(cursor: Cursor, { file, start, text }: Name): CallNode {
  cursor.expect("(");
  const passed = cursor.list(")", parseExpression);
  const call: CallNode = {
    kind: "call",
    file,
    start,
    end: cursor.previousEnd,
    name: text,
    arguments: passed,
  };
  cursor.uses.calls.push(call);
  return call;
}

function parseEntry(cursor: Cursor): { key: Expression; value: Expression } {
  const key = parseExpression(cursor);
  cursor.expect("=>");
  return { key, value: parseExpression(cursor) };
}

function parseArray(cursor: Cursor): Expression {
  const { file, start } = cursor;
  cursor.advance();
  if (cursor.acceptWord("for")) return parseComprehension(cursor, start, "]");
  const items = cursor.list("]", parseExpression);
  return { kind: "array", file, start, end: cursor.previousEnd, items };
}

function parseComprehension(cursor: Cursor, start: number, close: "]" | "}"): Expression {
  const iteration = parseIteration(cursor);
  const condition = cursor.acceptWord("if") ? parseExpression(cursor) : undefined;
  cursor.expect(":");
  const { key: entryKey, value } =
    close === "}" ? parseEntry(cursor) : { key: undefined, value: parseExpression(cursor) };
  if (close === "]" && cursor.at("=>") && cursor.extended)
    throw cursor.unexpected("']'", "To build a map, write { for … : KEY => VALUE }.");
  cursor.accept(",");
  cursor.expect(close);
  const { file, previousEnd: end } = cursor;
  return { kind: "comprehension", file, start, end, ...iteration, condition, entryKey, value };
}

/** What follows `for`: one or two variables, `in`, and the collection. */
export function parseIteration(cursor: Cursor): Iteration {
  const first = cursor.name("variable", "a variable");
  const second = cursor.accept(",") ? cursor.name("variable", "a variable") : undefined;
  if (!cursor.acceptWord("in")) throw cursor.unexpected("'in'");
  return { key: second && first, item: second ?? first, collection: parseExpression(cursor) };
}

function parseInterpolation(cursor: Cursor): Expression {
  const { file, start } = cursor;
  const { text } = file;
  const parts: Expression[] = [];
  let from = start + 1;
  let offset = from;
  const endText = (): void => {
    if (offset === from) return;
    parts.push({
      kind: "literal",
      file,
      start: from,
      end: offset,
      value: unescaped(text.slice(from, offset)),
    });
  };
  while (text[offset] !== '"') {
    if (offset >= text.length) throw cursor.unterminated(start);
    if (text[offset] === "$" && startsWord(text.charCodeAt(offset + 1))) {
      endText();
      from = endOfWord(text, offset + 1);
      parts.push({ kind: "variable", file, start: offset, end: from, name: text.slice(offset + 1, from) });
      offset = from;
    } else if (text[offset] === "$" && text[offset + 1] === "{") {
      endText();
      parts.push(parseEmbedded(cursor, start, offset + 2));
      from = offset = cursor.end;
    } else offset += text[offset] === "\\" ? 2 : 1;
  }
  endText();
  cursor.resumeAt(offset + 1);
  return { kind: "interpolation", file, start, end: offset + 1, parts };
}

/** Reads the inside of `${…}`, and leaves the cursor on its closing brace. */
function parseEmbedded(cursor: Cursor, stringStart: number, offset: number): Expression {
  const { braces } = cursor;
  const comments = cursor.comments.length;
  try {
    cursor.resumeAt(offset);
    cursor.bareVariableAt = cursor.start;
    const expression = parseExpression(cursor);
    if (cursor.at("}")) return expression;
    throw cursor.unexpected("'}'", "To leave ${…} to a shell, write \\${…} or use single quotes.");
  } catch (error) {
    // Moves back, so that error recovery skips the string as one token.
    cursor.resumeAt(stringStart);
    cursor.braces = braces;
    throw error;
  } finally {
    cursor.comments.length = comments;
  }
}
