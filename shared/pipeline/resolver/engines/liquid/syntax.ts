import { type TagToken, Tokenizer, type TopLevelToken, TypeGuards } from "liquidjs";
import { TemplateError } from "./error.ts";
import { Markup } from "./markup.ts";

/** A tag that is open, and has branches. */
interface Block {
  readonly tag: string;
  /** The last of its `when`, `elsif` and `else` so far. */
  branch?: string;
}

const BLOCK_TAGS: ReadonlySet<string> = new Set(["if", "unless", "case", "for", "tablerow", "capture"]);
const BRANCH_TAGS: ReadonlySet<string> = new Set(["when", "elsif", "else"]);

/** Throws at the first thing that Liquid would drop or misread in a template that it has parsed. */
export function checkSyntax(text: string): void {
  new SyntaxChecker().check(new Tokenizer(text).readTopLevelTokens());
}

class SyntaxChecker {
  readonly #blocks: Block[] = [];
  #comments = 0;
  /** Whether the template has given a value to a variable with the name of Jinja's `loop`. */
  #bindsLoop = false;

  check(tokens: readonly TopLevelToken[]): void {
    for (const token of tokens) {
      const tag = TypeGuards.isTagToken(token) ? token.name : undefined;
      if (tag === "comment") this.#comments += 1;
      else if (tag === "endcomment") this.#comments -= 1;
      else if (this.#comments === 0 && tag !== "#") this.#token(token);
    }
  }

  #token(token: TopLevelToken): void {
    this.#checkReached(token);
    if (TypeGuards.isTagToken(token)) this.#tag(token);
    else if (TypeGuards.isOutputToken(token)) {
      const markup = this.#markup(token.input, token.contentRange);
      markup.filtered();
      markup.end();
    }
  }

  #checkReached(token: TopLevelToken): void {
    const block = this.#blocks.at(-1);
    const tag = TypeGuards.isTagToken(token) ? token.name : "";
    if (BRANCH_TAGS.has(tag) && block?.branch === "else")
      throw new TemplateError(`this ${tag} follows an else`, { at: token });
    if (block?.tag !== "case" || block.branch !== undefined || BRANCH_TAGS.has(tag) || tag === "endcase")
      return;
    if (token.getText().trim() !== "")
      throw new TemplateError("nothing between case and its first when is rendered", { at: token });
  }

  #tag(token: TagToken): void {
    const { name, tokenizer, input, contentRange } = token;
    if (name === "liquid") return this.check(tokenizer.readLiquidTagTokens());
    const markup = this.#markup(input, [tokenizer.p, contentRange[1]]);
    this.#arguments(name, markup);
    markup.end();
    const block = this.#blocks.at(-1);
    if (BLOCK_TAGS.has(name)) this.#blocks.push({ tag: name });
    else if (name === `end${block?.tag}`) this.#blocks.pop();
    else if (BRANCH_TAGS.has(name) && block !== undefined) block.branch = name;
  }

  #arguments(tag: string, markup: Markup): void {
    switch (tag) {
      case "if":
      case "elsif":
      case "unless":
      case "case":
      case "echo":
        return markup.filtered();
      case "assign":
        this.#variable(markup);
        markup.expect("=");
        return markup.assigned();
      case "capture":
      case "increment":
      case "decrement":
        return void markup.value();
      case "when":
        do markup.value();
        while ((markup.take(",") || markup.take("or")) && !markup.atEnd());
        return;
      case "cycle":
        do markup.filtered();
        while ((markup.take(",") || markup.take(":")) && !markup.atEnd());
        return;
      case "for":
      case "tablerow":
        return this.#loop(tag, markup);
    }
  }

  #loop(tag: string, markup: Markup): void {
    this.#variable(markup);
    markup.expect("in");
    markup.value();
    for (markup.take(","); !markup.atEnd(); markup.take(",")) {
      if (tag === "for" && markup.take("reversed")) continue;
      if (!markup.take("limit") && !markup.take("offset") && !(tag === "tablerow" && markup.take("cols")))
        throw markup.unexpected();
      markup.expect(":");
      markup.value();
    }
  }

  #variable(markup: Markup): void {
    if (markup.name() === "loop") this.#bindsLoop = true;
  }

  #markup(input: string, range: [number, number]): Markup {
    return new Markup(input, range, !this.#bindsLoop && this.#blocks.some(({ tag }) => tag === "for"));
  }
}
