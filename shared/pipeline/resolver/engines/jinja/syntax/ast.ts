import type { Span } from "../../../../diagnostics/span.ts";

export type JinjaArithmetic = "+" | "-" | "*" | "/" | "//" | "%" | "**" | "~";
export type JinjaComparison = "==" | "!=" | "<" | "<=" | ">" | ">=" | "in" | "not in";

export interface JinjaArgument {
  /** A keyword, or `*` or `**` for a value that is spread. */
  readonly name: string | undefined;
  readonly value: JinjaExpression;
}

/** A filter or a test with its arguments. Its span leaves out the value that it is applied to. */
export interface JinjaApplication extends Span {
  readonly kind: "filter" | "test";
  readonly name: string;
  readonly arguments: readonly JinjaArgument[];
}

export interface JinjaCall extends Span {
  readonly kind: "call";
  readonly callee: JinjaExpression;
  readonly arguments: readonly JinjaArgument[];
}

type Optional = JinjaExpression | undefined;

export type JinjaExpression = Span &
  (
    | { readonly kind: "literal"; readonly value: string | bigint | number | boolean | null }
    | { readonly kind: "name"; readonly name: string }
    | { readonly kind: "list" | "tuple"; readonly items: readonly JinjaExpression[] }
    | { readonly kind: "dict"; readonly entries: readonly (readonly [JinjaExpression, JinjaExpression])[] }
    | { readonly kind: "attribute"; readonly owner: JinjaExpression; readonly name: string }
    | { readonly kind: "item"; readonly owner: JinjaExpression; readonly key: JinjaExpression }
    | { readonly kind: "slice"; readonly owner: JinjaExpression; readonly bounds: readonly Optional[] }
    | { readonly kind: "unary"; readonly operator: "-" | "+" | "not"; readonly operand: JinjaExpression }
    | {
        readonly kind: "arithmetic";
        readonly operator: JinjaArithmetic;
        readonly left: JinjaExpression;
        readonly right: JinjaExpression;
      }
    | { readonly kind: "and" | "or"; readonly left: JinjaExpression; readonly right: JinjaExpression }
    | {
        readonly kind: "comparison";
        readonly first: JinjaExpression;
        readonly rest: readonly { readonly operator: JinjaComparison; readonly operand: JinjaExpression }[];
      }
    | {
        readonly kind: "conditional";
        readonly condition: JinjaExpression;
        readonly chosen: JinjaExpression;
        readonly otherwise: Optional;
      }
    | { readonly kind: "applied"; readonly subject: JinjaExpression; readonly application: JinjaApplication }
    | JinjaCall
  );

/** What `set`, `for` and `with` assign to. */
export type JinjaTarget = Span &
  (
    | { readonly kind: "variable"; readonly name: string }
    | { readonly kind: "member"; readonly namespace: JinjaExpression; readonly name: string }
    | { readonly kind: "unpacking"; readonly targets: readonly JinjaTarget[] }
  );

export type JinjaBody = readonly JinjaStatement[];

export interface JinjaFor extends Span {
  readonly kind: "for";
  readonly target: JinjaTarget;
  readonly collection: JinjaExpression;
  readonly condition: Optional;
  readonly isRecursive: boolean;
  readonly body: JinjaBody;
  readonly otherwise: JinjaBody;
}

export interface JinjaMacro extends Span {
  readonly kind: "macro";
  readonly name: string;
  readonly parameters: readonly { readonly name: string; readonly fallback: Optional }[];
  /** Which of `varargs`, `kwargs` and `caller` the body reads. It takes such arguments only then. */
  readonly extras: ReadonlySet<string>;
  readonly body: JinjaBody;
}

export interface JinjaBlock extends Span {
  readonly kind: "block";
  readonly name: string;
  readonly isScoped: boolean;
  readonly isRequired: boolean;
  readonly body: JinjaBody;
}

/** A statement that reads another template. */
export type JinjaLoad = Span & { readonly path: JinjaExpression } & (
    | { readonly kind: "extends" }
    | { readonly kind: "include"; readonly withContext: boolean; readonly mayBeMissing: boolean }
    | { readonly kind: "import"; readonly withContext: boolean; readonly alias: string }
    | {
        readonly kind: "from";
        readonly withContext: boolean;
        readonly names: readonly { readonly name: string; readonly alias: string }[];
      }
  );

export type JinjaStatement = Span &
  (
    | { readonly kind: "text"; readonly text: string }
    | { readonly kind: "print" | "do"; readonly value: JinjaExpression }
    | {
        readonly kind: "if";
        readonly branches: readonly { readonly condition: Optional; readonly body: JinjaBody }[];
      }
    | { readonly kind: "break" | "continue" }
    | { readonly kind: "set"; readonly target: JinjaTarget; readonly value: JinjaExpression }
    | {
        /** A `set` block, or without a target a `filter` block. */
        readonly kind: "capture";
        readonly target: JinjaTarget | undefined;
        readonly filters: readonly JinjaApplication[];
        readonly body: JinjaBody;
      }
    | {
        readonly kind: "with";
        readonly assignments: readonly { readonly target: JinjaTarget; readonly value: JinjaExpression }[];
        readonly body: JinjaBody;
      }
    | { readonly kind: "callBlock"; readonly call: JinjaCall; readonly caller: JinjaMacro }
    | JinjaFor
    | JinjaMacro
    | JinjaBlock
    | JinjaLoad
  );

export type JinjaNode = JinjaStatement | JinjaExpression | JinjaApplication | JinjaTarget;

export interface JinjaTemplate {
  readonly body: JinjaBody;
  readonly blocks: ReadonlyMap<string, JinjaBlock>;
}
