import type { SourceFile, Span } from "../../../../diagnostics/span.ts";
import { didYouMean, quoted } from "../../../../diagnostics/wording.ts";
import { templateError } from "../error.ts";
import type {
  JinjaApplication,
  JinjaBlock,
  JinjaBody,
  JinjaExpression,
  JinjaMacro,
  JinjaStatement,
  JinjaTarget,
  JinjaTemplate,
} from "./ast.ts";
import { JinjaCursor } from "./cursor.ts";
import { parseCondition, parseExpression, parseFilter, parseTuple } from "./expressions.ts";
import { tokensOf } from "./lexer.ts";
import type { JinjaOptions } from "./options.ts";
import { nodesIn } from "./walk.ts";

const MACRO_EXTRAS = ["varargs", "kwargs", "caller"];
const LIQUID_TAGS = ["assign", "capture", "case", "comment", "elsif", "unless"];

/** Parses a file from `start` on. Throws its first error. */
export function parseTemplate(file: SourceFile, start: number, options: JinjaOptions): JinjaTemplate {
  return new Parser(new JinjaCursor(tokensOf(file, start, options))).template();
}

/** A tag's name, with its place. */
type Tag = Span & { readonly name: string };

class Parser {
  readonly #cursor: JinjaCursor;
  readonly #blocks = new Map<string, JinjaBlock>();
  /** The tags whose bodies are being parsed, outermost first. */
  readonly #open: Tag[] = [];

  /** Each reads what follows its tag's name, up to the delimiter that closes its last tag. */
  readonly #tags = new Map<string, (tag: Tag) => JinjaStatement>([
    ["if", (tag) => this.#if(tag)],
    ["for", (tag) => this.#for(tag)],
    ["set", (tag) => this.#set(tag)],
    ["with", (tag) => this.#with(tag)],
    ["filter", (tag) => this.#capture(tag, undefined, [parseFilter(this.#cursor)])],
    ["macro", (tag) => this.#macro(tag, this.#cursor.name(), this.#parameters())],
    ["call", (tag) => this.#call(tag)],
    ["block", (tag) => this.#block(tag)],
    ["extends", (tag) => this.#extends(tag)],
    ["include", (tag) => this.#include(tag)],
    ["import", (tag) => this.#import(tag)],
    ["from", (tag) => this.#from(tag)],
    ["do", (tag) => ({ ...tag, kind: "do", value: parseTuple(this.#cursor) })],
    ["print", (tag) => ({ ...tag, kind: "print", value: parseExpression(this.#cursor) })],
    ["break", (tag) => this.#jump(tag, "break")],
    ["continue", (tag) => this.#jump(tag, "continue")],
  ]);

  constructor(cursor: JinjaCursor) {
    this.#cursor = cursor;
  }

  template(): JinjaTemplate {
    return { body: this.#statements([]), blocks: this.#blocks };
  }

  /** Stops at the end of the file, or before a tag with one of these names. */
  #statements(enders: readonly string[]): JinjaBody {
    const cursor = this.#cursor;
    const body: JinjaStatement[] = [];
    while (cursor.peek().kind !== "end") {
      if (cursor.peek().kind === "tag" && enders.some((name) => cursor.sees(name, 1))) break;
      const token = cursor.next();
      if (token.kind === "text") body.push({ ...token, kind: "text" });
      else {
        body.push(
          token.kind === "tag"
            ? this.#tag()
            : { kind: "print", value: parseTuple(cursor), ...cursor.since(token) },
        );
        cursor.close();
      }
    }
    return body;
  }

  #tag(): JinjaStatement {
    const start = this.#cursor.peek();
    const tag = { name: this.#cursor.name(), ...this.#cursor.since(start) };
    const parse = this.#tags.get(tag.name);
    if (parse !== undefined) return parse(tag);
    const open = this.#open.at(-1)?.name;
    if (/^(?:end.+|else|elif)$/.test(tag.name)) {
      const suggestion = open === undefined ? undefined : `The open ${open} needs its end${open} first.`;
      throw templateError(`this ${tag.name} belongs to no open tag`, tag, suggestion);
    }
    const suggestion = LIQUID_TAGS.includes(tag.name)
      ? "That is Liquid. In a policy with a mosa.yaml, a .j2 file is Jinja."
      : didYouMean(tag.name, [...this.#tags.keys(), "elif", "else", `end${open ?? "if"}`], String);
    throw templateError(`there is no tag ${quoted(tag.name)}`, tag, suggestion);
  }

  /** Closes the current tag, and reads its body and the name of the tag that ends that. */
  #body(tag: Tag, ...continuations: string[]): { body: JinjaBody; ender: string } {
    const cursor = this.#cursor;
    cursor.accept(":");
    cursor.close();
    this.#open.push(tag);
    const body = cursor.nested(() => this.#statements([`end${tag.name}`, ...continuations]));
    this.#open.pop();
    if (cursor.next().kind === "end") throw templateError(`this ${tag.name} has no end${tag.name}`, tag);
    return { body, ender: cursor.name() };
  }

  #if(tag: Tag): JinjaStatement {
    const branches: { condition: JinjaExpression | undefined; body: JinjaBody }[] = [];
    for (let word = "if"; word !== "endif";) {
      const condition = word === "else" ? undefined : parseTuple(this.#cursor, parseCondition);
      const { body, ender } = word === "else" ? this.#body(tag) : this.#body(tag, "elif", "else");
      branches.push({ condition, body });
      word = ender;
    }
    return { ...tag, kind: "if", branches };
  }

  #for(tag: Tag): JinjaStatement {
    const cursor = this.#cursor;
    const target = this.#targets();
    cursor.expect("in");
    const collection = parseTuple(cursor, parseCondition);
    const condition = cursor.accept("if") ? parseExpression(cursor) : undefined;
    const isRecursive = cursor.accept("recursive");
    const { body, ender } = this.#body(tag, "else");
    const otherwise = ender === "else" ? this.#body(tag).body : [];
    return { ...tag, kind: "for", target, collection, condition, isRecursive, body, otherwise };
  }

  #jump(tag: Tag, kind: "break" | "continue"): JinjaStatement {
    if (this.#open.findLast(({ name }) => name !== "if" && name !== "with")?.name !== "for")
      throw templateError(`${kind} stands outside a loop`, tag);
    return { ...tag, kind };
  }

  #set(tag: Tag): JinjaStatement {
    const target = this.#targets();
    if (!this.#cursor.accept("=")) return this.#capture(tag, target, []);
    return { ...tag, kind: "set", target, value: parseTuple(this.#cursor) };
  }

  #capture(tag: Tag, target: JinjaTarget | undefined, filters: JinjaApplication[]): JinjaStatement {
    while (this.#cursor.accept("|")) filters.push(parseFilter(this.#cursor));
    return { ...tag, kind: "capture", target, filters, body: this.#body(tag).body };
  }

  #with(tag: Tag): JinjaStatement {
    const cursor = this.#cursor;
    const assignments: { target: JinjaTarget; value: JinjaExpression }[] = [];
    while (cursor.peek().kind !== "close") {
      if (assignments.length > 0) cursor.expect(",");
      const target = this.#targets();
      cursor.expect("=");
      assignments.push({ target, value: parseExpression(cursor) });
    }
    return { ...tag, kind: "with", assignments, body: this.#body(tag).body };
  }

  #targets(): JinjaTarget {
    const cursor = this.#cursor;
    const first = this.#target();
    if (!cursor.sees(",")) return first;
    const targets = [first];
    while (cursor.accept(",") && !cursor.sees("in") && !cursor.sees(")")) targets.push(this.#target());
    return { kind: "unpacking", targets, ...cursor.since(first) };
  }

  #target(): JinjaTarget {
    const cursor = this.#cursor;
    const start = cursor.peek();
    if (cursor.accept("(")) {
      const inner = cursor.nested(() => this.#targets());
      cursor.expect(")");
      return inner;
    }
    const variable = { name: cursor.name(), ...cursor.since(start) };
    if (!cursor.accept(".")) return { ...variable, kind: "variable" };
    return {
      kind: "member",
      namespace: { ...variable, kind: "name" },
      name: cursor.name(),
      ...cursor.since(start),
    };
  }

  #parameters(): JinjaMacro["parameters"] {
    const cursor = this.#cursor;
    cursor.expect("(");
    return cursor.listUntil(")", () => ({
      name: cursor.name(),
      fallback: cursor.accept("=") ? parseExpression(cursor) : undefined,
    }));
  }

  #macro(tag: Tag, name: string, parameters: JinjaMacro["parameters"]): JinjaMacro {
    const { body } = this.#body(tag);
    const extras = new Set<string>();
    for (const { node } of nodesIn(body))
      if (node.kind === "name" && MACRO_EXTRAS.includes(node.name)) extras.add(node.name);
    for (const parameter of parameters) extras.delete(parameter.name);
    return { ...tag, kind: "macro", name, parameters, extras, body };
  }

  #call(tag: Tag): JinjaStatement {
    const parameters = this.#cursor.sees("(") ? this.#parameters() : [];
    const call = parseExpression(this.#cursor);
    if (call.kind !== "call") throw templateError("call takes a call of a macro", call);
    return { ...tag, kind: "callBlock", call, caller: this.#macro(tag, "caller", parameters) };
  }

  #block(tag: Tag): JinjaStatement {
    const cursor = this.#cursor;
    const name = cursor.name();
    const [isScoped, isRequired] = [cursor.accept("scoped"), cursor.accept("required")];
    const block: JinjaBlock = {
      ...tag,
      kind: "block",
      name,
      isScoped,
      isRequired,
      body: this.#body(tag).body,
    };
    cursor.accept(name);
    if (this.#blocks.has(name)) throw templateError(`the block ${name} is defined twice`, tag);
    this.#blocks.set(name, block);
    return block;
  }

  #extends(tag: Tag): JinjaStatement {
    const outer = this.#open.find(({ name }) => name !== "if");
    if (outer !== undefined) throw templateError(`extends cannot stand inside ${outer.name}`, tag);
    return { ...tag, kind: "extends", path: parseExpression(this.#cursor) };
  }

  #include(tag: Tag): JinjaStatement {
    const path = parseExpression(this.#cursor);
    const mayBeMissing = this.#cursor.accept("ignore", "missing");
    return { ...tag, kind: "include", path, mayBeMissing, withContext: this.#withContext() ?? true };
  }

  #import(tag: Tag): JinjaStatement {
    const path = parseExpression(this.#cursor);
    this.#cursor.expect("as");
    return {
      ...tag,
      kind: "import",
      path,
      alias: this.#cursor.name(),
      withContext: this.#withContext() ?? false,
    };
  }

  #from(tag: Tag): JinjaStatement {
    const cursor = this.#cursor;
    const path = parseExpression(cursor);
    cursor.expect("import");
    const names: { name: string; alias: string }[] = [];
    do {
      const name = cursor.name();
      names.push({ name, alias: cursor.accept("as") ? cursor.name() : name });
    } while (cursor.accept(",") && !cursor.sees("context", 1));
    return { ...tag, kind: "from", path, names, withContext: this.#withContext() ?? false };
  }

  #withContext(): boolean | undefined {
    if (this.#cursor.accept("with", "context")) return true;
    return this.#cursor.accept("without", "context") ? false : undefined;
  }
}
