import { DiagnosticError } from "../diagnostics/error.ts";
import { DiagnosticList } from "../diagnostics/list.ts";
import type { SourceFile, Span } from "../diagnostics/span.ts";
import { LIMITS } from "../limits.ts";
import type * as Ast from "../parser/ast.ts";
import { relationshipKind, SPREAD } from "../parser/ast.ts";
import { Cursor } from "../parser/cursor.ts";
import { parseExpression } from "../parser/expressions.ts";
import { type Heading, parseDefinition, parseHeading, parseParameter } from "../parser/parse.ts";
import { atDefinition, parseArgument, parseStatement } from "../parser/statements.ts";

const STATEMENT = /^(?:\$\w+\s*=[^=>]|(?:if|for|include|return)\b(?!\s*=>)|(?!else\b)[\w:]+[ \t]*[{(])/;
const ARGUMENT = /^(?:\w+|\*)\s*=>/;
const HEADING = /(class|function|define +(?:single|multiple)) +(\w+(?:(?:-|::)\w+)*)/y;

/**
 * The definitions of a manifest with syntax errors, with all that can be kept of each half-written part. `undef`
 * stands for a value that does not parse. Those in `intact` need no second look.
 */
export function salvageDefinitions(
  { file, definitions: parsed }: Ast.Manifest,
  intact: ReadonlySet<Ast.DefinitionNode>,
): Ast.DefinitionNode[] {
  const cursor = new Cursor(file, true);
  const byStart = new Map(parsed.map((definition) => [definition.start, definition]));
  const definitions: Ast.DefinitionNode[] = [];
  while (!cursor.at("end")) {
    const { start } = cursor;
    const known = byStart.get(start);
    const isIntact = known !== undefined && intact.has(known);
    if (isIntact) cursor.resumeAt(known.end);
    const definition = isIntact ? known : new Salvager(cursor, known).definition();
    if (definition !== undefined) definitions.push(definition);
    else {
      if (cursor.start === start) cursor.advance();
      while (!cursor.at("end") && !atDefinition(cursor) && !byStart.has(cursor.start)) cursor.advance();
    }
  }
  return definitions;
}

/** The statements of a block, and of the blocks inside it, that hold no block themselves. */
export function simpleStatementsIn({ statements }: Ast.Block): Ast.Statement[] {
  return statements.flatMap((node) => {
    if (node.kind === "if") return node.branches.flatMap(({ body }) => simpleStatementsIn(body));
    return node.kind === "for" ? simpleStatementsIn(node.body) : node;
  });
}

/** Reads one definition. It tries the parser's rule for each part, and where that fails goes by the lines' starts. */
class Salvager {
  readonly #cursor: Cursor;
  readonly #file: SourceFile;
  /** The statements that the parser kept, by their starts. */
  readonly #parsed: ReadonlyMap<number, Ast.Statement>;

  /** `parsed` is what the parser made of it. */
  constructor(cursor: Cursor, parsed: Ast.DefinitionNode | undefined) {
    const statements = parsed ? simpleStatementsIn(parsed.body) : [];
    cursor.uses = parsed?.uses ?? { types: new Set(), calls: [] };
    this.#parsed = new Map(statements.map((statement) => [statement.start, statement]));
    this.#cursor = cursor;
    this.#file = cursor.file;
  }

  definition(): Ast.DefinitionNode | undefined {
    const cursor = this.#cursor;
    const { start } = cursor;
    cursor.depth = 0;
    if (cursor.atWord("const")) return this.#attempt(() => parseDefinition(cursor, new DiagnosticList()));
    const heading = this.#attempt(() => this.#wholeHeading()) ?? this.#heading();
    if (heading === undefined) return undefined;
    cursor.inFunction = heading.form === "function";
    const block = this.#block(start);
    // A function that is half written may lack its return for that reason alone.
    const end: Ast.ReturnNode = { ...this.#placeholder(), kind: "return", value: this.#placeholder() };
    const body = cursor.inFunction ? { ...block, statements: [...block.statements, end] } : block;
    return { ...this.#spanFrom(start), ...heading, body, uses: cursor.uses };
  }

  /** A keyword with no name yet must not take the next line's first word for one. */
  #wholeHeading(): Heading {
    const { start } = this.#cursor;
    const heading = parseHeading(this.#cursor);
    if (this.#file.text.slice(start, heading.names[0].start).includes("\n"))
      throw this.#cursor.unexpected("a name");
    return heading;
  }

  #heading(): Heading | undefined {
    const cursor = this.#cursor;
    if (cursor.atWord("node")) {
      // No node has this name, and no other block.
      const name = { ...cursor.span, text: ` ${this.#file.path}:${cursor.start}` };
      cursor.advance();
      return { form: "node", names: [name], parameters: [], parameterList: undefined };
    }
    const pattern = new RegExp(HEADING);
    pattern.lastIndex = cursor.start;
    const [, keyword = "", text] = pattern.exec(this.#file.text) ?? [];
    if (text === undefined) return undefined;
    const name = { file: this.#file, start: pattern.lastIndex - text.length, end: pattern.lastIndex, text };
    const form =
      (["class", "function", "single"] as const).find((each) => keyword.endsWith(each)) ?? "multiple";
    cursor.resumeAt(name.end);
    return { form, names: [name], parameters: this.#parameters(), parameterList: this.#spanFrom(name.end) };
  }

  #parameters(): Ast.ParameterNode[] {
    const cursor = this.#cursor;
    const parameters: Ast.ParameterNode[] = [];
    const isInBody = (): boolean => this.#startsLine() && !cursor.at("variable") && !cursor.at(")");
    while (!this.#atLimit() && !this.#opensBlock() && !isInBody() && !cursor.accept(")")) {
      if (cursor.at("variable"))
        parameters.push(this.#attempt(() => parseParameter(cursor)) ?? this.#parameter());
      else cursor.advance();
    }
    return parameters;
  }

  #parameter(): Ast.ParameterNode {
    const cursor = this.#cursor;
    const name = cursor.name("variable", "a parameter");
    this.#skipUntil(() => cursor.at(",") || this.#opensBlock() || this.#startsLine());
    return { ...this.#spanFrom(name.start), name, type: undefined, defaultValue: this.#placeholder() };
  }

  /** Skips what is left of a head. With no brace yet, the block is open only if the next line is indented further. */
  #block(head: number): Ast.Block {
    const cursor = this.#cursor;
    if (!cursor.at("{")) this.#skipUntil(() => cursor.at("{") || cursor.at("}") || this.#startsLine());
    const { start } = cursor;
    const statements: Ast.Statement[] = [];
    const isOpen = (): boolean =>
      cursor.accept("{") || (this.#startsLine() && this.#columnOf(start) > this.#columnOf(head));
    if (cursor.depth >= LIMITS.syntaxDepth || !isOpen()) return { ...this.#placeholder(), statements };
    cursor.depth++;
    while (!this.#atLimit() && !cursor.accept("}")) {
      const from = cursor.start;
      const statement = this.#statement();
      if (statement !== undefined) statements.push(statement);
      if (cursor.start === from) cursor.advance();
    }
    cursor.depth--;
    return { ...this.#spanFrom(start), statements };
  }

  #statement(): Ast.Statement | undefined {
    const cursor = this.#cursor;
    const { start } = cursor;
    if (cursor.acceptWord("if")) return this.#if(start);
    if (cursor.acceptWord("for")) return this.#for(start);
    const parsed = this.#parsed.get(start);
    if (parsed !== undefined) cursor.resumeAt(parsed.end);
    const whole = parsed ?? this.#attempt(() => parseStatement(cursor, new DiagnosticList()));
    if (whole !== undefined) return whole;
    const name = { ...cursor.span, text: cursor.value };
    const isAssignment = cursor.accept("variable") && cursor.at("=");
    const isWord = cursor.start === start && cursor.accept("word");
    if (isWord && !cursor.inFunction && name.text !== "else" && cursor.accept("{"))
      return this.#declaration(name);
    if (cursor.start === start && !cursor.at("{")) cursor.advance();
    this.#skipPart(() => this.#startsLine() && this.#sees(STATEMENT));
    const rest = { ...this.#spanFrom(start), value: this.#placeholder() };
    if (isAssignment) return { kind: "assignment", name, ...rest };
    return cursor.inFunction && name.text === "return" ? { kind: "return", ...rest } : undefined;
  }

  #if(start: number): Ast.IfNode {
    const cursor = this.#cursor;
    const branches: Ast.Branch[] = [];
    do {
      const condition = branches.length === 0 || cursor.acceptWord("if") ? this.#head() : undefined;
      branches.push({ condition, body: this.#block(start) });
      if (condition === undefined) break;
    } while (cursor.acceptWord("else"));
    return { kind: "if", ...this.#spanFrom(start), branches };
  }

  #for(start: number): Ast.ForNode {
    const cursor = this.#cursor;
    const variable = (): Ast.Name | undefined => this.#attempt(() => cursor.name("variable", "a variable"));
    const first = variable() ?? { ...this.#placeholder(), text: "" };
    const second = cursor.accept(",") ? variable() : undefined;
    const collection = cursor.acceptWord("in") ? this.#head() : this.#placeholder();
    const body = this.#block(start);
    return {
      kind: "for",
      ...this.#spanFrom(start),
      key: second && first,
      item: second ?? first,
      collection,
      body,
    };
  }

  /** The expression before a block. If it is cut short, it must not take the block for a map, or the next line. */
  #head(): Ast.Expression {
    const cursor = this.#cursor;
    const head = this.#attempt(() => {
      const expression = parseExpression(cursor);
      if (!cursor.at("{")) throw cursor.unexpected("'{'");
      return expression;
    });
    return head ?? this.#placeholder();
  }

  #declaration({ start, text: type }: Ast.Name): Ast.DeclarationNode {
    const cursor = this.#cursor;
    const title = this.#attempt(() => parseExpression(cursor)) ?? this.#placeholder();
    // As with `* =>`, the checker cannot tell which arguments are missing.
    const unknown = this.#placeholder();
    const passed: Ast.Argument[] = [{ ...unknown, key: SPREAD, relationship: undefined, value: unknown }];
    const endsUnclosed = (): boolean => this.#startsLine() && this.#sees(STATEMENT);
    for (;;) {
      this.#skipPart(() => this.#sees(ARGUMENT) || endsUnclosed());
      if (!this.#sees(ARGUMENT)) break;
      passed.push(this.#attempt(() => parseArgument(cursor)) ?? this.#argument());
    }
    if (cursor.at("}") && !this.#closesOuterBlock(start)) cursor.advance();
    cursor.uses.types.add(type);
    return { kind: "declaration", ...this.#spanFrom(start), type, title, arguments: passed };
  }

  #argument(): Ast.Argument {
    const cursor = this.#cursor;
    const { span } = cursor;
    const key = cursor.at(SPREAD) ? SPREAD : cursor.value;
    cursor.advance();
    return { ...span, key, relationship: relationshipKind(key), value: this.#placeholder() };
  }

  /** Whether this brace is indented less than the statement that it would close. */
  #closesOuterBlock(statement: number): boolean {
    return this.#startsLine() && this.#columnOf(this.#cursor.start) < this.#columnOf(statement);
  }

  #columnOf(offset: number): number {
    return this.#file.lineAndColumn(offset).column;
  }

  /** Moves on to a token that starts the next part, or to the brace that closes what holds this one. */
  #skipPart(startsNext: () => boolean): void {
    const cursor = this.#cursor;
    const { braces } = cursor;
    this.#skipUntil(() =>
      cursor.braces === braces ? cursor.at("}") || startsNext() : this.#startsLine() && this.#sees(STATEMENT),
    );
  }

  #skipUntil(isThere: () => boolean): void {
    while (!this.#atLimit() && !isThere()) this.#cursor.advance();
  }

  /** The result of a rule. If it fails, the cursor is put back. */
  #attempt<T>(rule: () => T): T | undefined {
    const cursor = this.#cursor;
    const { previousEnd, depth, braces } = cursor;
    try {
      return rule();
    } catch (error) {
      if (!(error instanceof DiagnosticError)) throw error;
      cursor.resumeAt(previousEnd);
      cursor.depth = depth;
      cursor.braces = braces;
      return undefined;
    }
  }

  #atLimit(): boolean {
    return this.#cursor.at("end") || atDefinition(this.#cursor);
  }

  #opensBlock(): boolean {
    return (
      this.#sees(/^\{[ \t]*(?:\n|#|\/\/|$)/) ||
      (this.#cursor.at("{") && this.#file.text[this.#cursor.previousEnd - 1] === ")")
    );
  }

  #startsLine(): boolean {
    return this.#file.text.slice(this.#cursor.previousEnd, this.#cursor.start).includes("\n");
  }

  #sees(pattern: RegExp): boolean {
    return pattern.test(this.#file.text.slice(this.#cursor.start, this.#cursor.start + 200));
  }

  #spanFrom(start: number): Span {
    return { file: this.#file, start, end: Math.max(start, this.#cursor.previousEnd) };
  }

  #placeholder(): Ast.LiteralNode {
    return { kind: "literal", ...this.#spanFrom(this.#cursor.previousEnd), value: null };
  }
}
