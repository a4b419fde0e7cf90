import { templateError } from "../error.ts";
import type {
  JinjaApplication,
  JinjaArgument,
  JinjaArithmetic,
  JinjaComparison,
  JinjaExpression,
} from "./ast.ts";
import type { JinjaCursor } from "./cursor.ts";

/** Loosest first. All of them group to the left, even `**`. */
const ARITHMETIC: readonly (readonly JinjaArithmetic[])[] = [
  ["+", "-"],
  ["~"],
  ["*", "/", "//", "%"],
  ["**"],
];
const COMPARISONS: readonly JinjaComparison[] = ["==", "!=", "<", "<=", ">", ">=", "in"];
const MAX_DIGITS = 300;

const CONSTANTS: ReadonlyMap<string, boolean | null> = new Map([
  ["true", true],
  ["True", true],
  ["false", false],
  ["False", false],
  ["none", null],
  ["None", null],
]);

export function parseExpression(cursor: JinjaCursor): JinjaExpression {
  return cursor.nested(() => {
    let chosen = parseCondition(cursor);
    while (cursor.accept("if")) {
      const condition = parseCondition(cursor);
      const otherwise = cursor.accept("else") ? parseExpression(cursor) : undefined;
      chosen = { kind: "conditional", chosen, condition, otherwise, ...cursor.since(chosen) };
    }
    return chosen;
  });
}

/** An expression that ends before an `if`. */
export function parseCondition(cursor: JinjaCursor): JinjaExpression {
  return parseLogic(cursor, "or", () => parseLogic(cursor, "and", () => parseNot(cursor)));
}

/** One expression, or several with commas, which make a tuple. */
export function parseTuple(cursor: JinjaCursor, parseItem = parseExpression): JinjaExpression {
  const first = parseItem(cursor);
  if (!cursor.sees(",")) return first;
  const items = [first];
  while (cursor.accept(",") && cursor.peek().kind !== "close" && !cursor.sees(")"))
    items.push(parseItem(cursor));
  return { kind: "tuple", items, ...cursor.since(first) };
}

export function parseFilter(cursor: JinjaCursor): JinjaApplication {
  const start = cursor.peek();
  const name = parseDottedName(cursor);
  return {
    kind: "filter",
    name,
    arguments: cursor.accept("(") ? parseArguments(cursor) : [],
    ...cursor.since(start),
  };
}

function parseLogic(
  cursor: JinjaCursor,
  kind: "and" | "or",
  parseOperand: () => JinjaExpression,
): JinjaExpression {
  let left = parseOperand();
  while (cursor.accept(kind)) left = { kind, left, right: parseOperand(), ...cursor.since(left) };
  return left;
}

function parseNot(cursor: JinjaCursor): JinjaExpression {
  const start = cursor.peek();
  if (!cursor.accept("not")) return parseComparison(cursor);
  return {
    kind: "unary",
    operator: "not",
    operand: cursor.nested(() => parseNot(cursor)),
    ...cursor.since(start),
  };
}

function parseComparison(cursor: JinjaCursor): JinjaExpression {
  const first = parseArithmetic(cursor, 0);
  const rest: { operator: JinjaComparison; operand: JinjaExpression }[] = [];
  for (;;) {
    const operator = cursor.accept("not", "in") ? "not in" : cursor.acceptAny(COMPARISONS);
    if (operator === undefined) break;
    rest.push({ operator, operand: parseArithmetic(cursor, 0) });
  }
  return rest.length === 0 ? first : { kind: "comparison", first, rest, ...cursor.since(first) };
}

function parseArithmetic(cursor: JinjaCursor, level: number): JinjaExpression {
  const operators = ARITHMETIC[level];
  if (operators === undefined) return parseApplications(cursor, parseSigned(cursor));
  let left = parseArithmetic(cursor, level + 1);
  for (let operator; (operator = cursor.acceptAny(operators)) !== undefined;)
    left = {
      kind: "arithmetic",
      operator,
      left,
      right: parseArithmetic(cursor, level + 1),
      ...cursor.since(left),
    };
  return left;
}

function parseSigned(cursor: JinjaCursor): JinjaExpression {
  const start = cursor.peek();
  const operator = cursor.acceptAny(["-", "+"]);
  if (operator === undefined) return parsePostfix(cursor);
  return {
    kind: "unary",
    operator,
    operand: cursor.nested(() => parseSigned(cursor)),
    ...cursor.since(start),
  };
}

function parseApplications(cursor: JinjaCursor, first: JinjaExpression): JinjaExpression {
  for (let subject = first; ;) {
    if (cursor.accept("|")) {
      subject = { kind: "applied", subject, application: parseFilter(cursor), ...cursor.since(first) };
    } else if (cursor.accept("is")) {
      const isNegated = cursor.accept("not");
      subject = { kind: "applied", subject, application: parseTest(cursor), ...cursor.since(first) };
      if (isNegated) subject = { kind: "unary", operator: "not", operand: subject, ...cursor.since(first) };
    } else return subject;
  }
}

/** A test's single argument needs no parentheses, as in `is divisibleby 3`. */
function parseTest(cursor: JinjaCursor): JinjaApplication {
  const start = cursor.peek();
  const name = parseDottedName(cursor);
  const startsValue =
    ["name", "string", "integer", "float"].includes(cursor.peek().kind) ||
    cursor.sees("[") ||
    cursor.sees("{");
  let given: JinjaArgument[] = [];
  if (cursor.accept("(")) given = parseArguments(cursor);
  else if (startsValue && !["else", "or", "and", "if"].some((word) => cursor.sees(word)))
    given = [{ name: undefined, value: parsePostfix(cursor) }];
  return { kind: "test", name, arguments: given, ...cursor.since(start) };
}

function parseDottedName(cursor: JinjaCursor): string {
  let name = cursor.name();
  while (cursor.accept(".")) name += `.${cursor.name()}`;
  return name;
}

function parseArguments(cursor: JinjaCursor): JinjaArgument[] {
  return cursor.listUntil(")", () => {
    let name: string | undefined = cursor.acceptAny(["*", "**"]);
    if (name === undefined && cursor.sees("=", 1)) {
      name = cursor.name();
      cursor.expect("=");
    }
    return { name, value: parseExpression(cursor) };
  });
}

function parsePostfix(cursor: JinjaCursor): JinjaExpression {
  const start = cursor.peek();
  for (let owner = parsePrimary(cursor); ;) {
    if (cursor.accept("("))
      owner = { kind: "call", callee: owner, arguments: parseArguments(cursor), ...cursor.since(start) };
    else if (cursor.accept("[")) owner = parseSubscript(cursor, owner);
    else if (!cursor.accept(".")) return owner;
    else if (cursor.peek().kind === "integer")
      owner = { kind: "item", owner, key: parsePrimary(cursor), ...cursor.since(start) };
    else owner = { kind: "attribute", owner, name: cursor.name(), ...cursor.since(start) };
  }
}

function parseSubscript(cursor: JinjaCursor, owner: JinjaExpression): JinjaExpression {
  const key = cursor.sees(":") ? undefined : parseTuple(cursor);
  const bounds = [key];
  while (bounds.length < 3 && cursor.accept(":"))
    bounds.push(cursor.sees(":") || cursor.sees("]") ? undefined : parseExpression(cursor));
  cursor.expect("]");
  if (key !== undefined && bounds.length === 1) return { kind: "item", owner, key, ...cursor.since(owner) };
  return { kind: "slice", owner, bounds, ...cursor.since(owner) };
}

function parsePrimary(cursor: JinjaCursor): JinjaExpression {
  const start = cursor.peek();
  if (cursor.accept("(", ")")) return { kind: "tuple", items: [], ...cursor.since(start) };
  if (cursor.accept("(")) {
    const inner = parseTuple(cursor);
    cursor.expect(")");
    return { ...inner, ...cursor.since(start) };
  }
  if (cursor.accept("["))
    return {
      kind: "list",
      items: cursor.listUntil("]", () => parseExpression(cursor)),
      ...cursor.since(start),
    };
  if (cursor.accept("{"))
    return { kind: "dict", entries: cursor.listUntil("}", () => parseEntry(cursor)), ...cursor.since(start) };
  if (start.kind === "name" && !CONSTANTS.has(start.text))
    return { kind: "name", name: cursor.name(), ...cursor.since(start) };
  return { kind: "literal", value: parseLiteral(cursor), ...cursor.since(start) };
}

function parseEntry(cursor: JinjaCursor): [JinjaExpression, JinjaExpression] {
  const key = parseExpression(cursor);
  cursor.expect(":");
  return [key, parseExpression(cursor)];
}

function parseLiteral(cursor: JinjaCursor): string | bigint | number | boolean | null {
  const { kind } = cursor.peek();
  if (kind === "name") return CONSTANTS.get(cursor.name()) ?? null;
  if (kind === "integer" || kind === "float") {
    const token = cursor.next();
    if (token.text.length > MAX_DIGITS) throw templateError("this number has too many digits", token);
    return (kind === "integer" ? BigInt : Number)(token.text.replaceAll("_", ""));
  }
  if (kind !== "string") throw cursor.unexpected("a value");
  let text = "";
  while (cursor.peek().kind === "string") text += cursor.next().text;
  return text;
}
