import type { SourceFile, Span } from "../diagnostics/span.ts";

export interface Manifest {
  readonly file: SourceFile;
  readonly definitions: readonly DefinitionNode[];
  readonly comments: readonly Span[];
}

export interface Name extends Span {
  readonly text: string;
}

export interface DefinitionNode extends Span {
  /** A constant has no parameters, and a body that only returns its value. */
  readonly form: "node" | "class" | "single" | "multiple" | "function" | "const";
  /** A node block has one name for each pattern. Only its `default` is written without quotes. */
  readonly names: readonly [Name, ...Name[]];
  readonly parameters: readonly ParameterNode[];
  /** The parentheses around them, if there are any. */
  readonly parameterList: Span | undefined;
  readonly body: Block;
  /** The types that it declares and the calls that it makes, in any branch. They say what to load before binding. */
  readonly uses: Uses;
}

export interface Uses {
  readonly types: Set<string>;
  readonly calls: CallNode[];
}

export interface ParameterNode extends Span {
  readonly name: Name;
  readonly type: TypeNode | undefined;
  readonly defaultValue: Expression | undefined;
}

export const TYPE_NAMES = [
  "string",
  "number",
  "boolean",
  "array",
  "map",
  "reference",
  "bytes",
  "secret",
  "probe",
  "undef",
] as const;

export type TypeName = (typeof TYPE_NAMES)[number];

/** The alternatives of a parameter's type, as in `number | 'auto' | [string]`. */
export interface TypeNode {
  readonly names: readonly TypeName[];
  readonly literals: readonly string[];
  readonly arrays: readonly TypeNode[];
  /** In canonical form. */
  readonly text: string;
}

export interface Block extends Span {
  readonly statements: readonly Statement[];
}

export type Statement =
  | DeclarationNode
  | AssignmentNode
  | IfNode
  | ForNode
  | IncludeNode
  | ReturnNode
  | CallNode;

export interface DeclarationNode extends Span {
  readonly kind: "declaration";
  readonly type: string;
  readonly title: Expression;
  readonly arguments: readonly Argument[];
}

/** The arguments that order declarations. Every type takes them. */
export const RELATIONSHIPS = ["depends", "before", "after", "notify", "subscribe"] as const;

export type RelationshipKind = (typeof RELATIONSHIPS)[number];

const RELATIONSHIP_BY_KEY: ReadonlyMap<string, RelationshipKind> = new Map(
  RELATIONSHIPS.map((kind) => [kind, kind]),
);

export function relationshipKind(key: string): RelationshipKind | undefined {
  return RELATIONSHIP_BY_KEY.get(key);
}

/** The key of an argument that passes each entry of a map as an argument. */
export const SPREAD = "*";

/** The span is that of the key. */
export interface Argument extends Span {
  readonly key: string;
  readonly relationship: RelationshipKind | undefined;
  readonly value: Expression;
  /** For an argument that evaluation has taken from a map, the expression of that map. */
  readonly map?: Expression;
}

export function isSpread({ key }: Argument): boolean {
  return key === SPREAD;
}

export interface AssignmentNode extends Span {
  readonly kind: "assignment";
  readonly name: Name;
  readonly value: Expression;
}

export interface IfNode extends Span {
  readonly kind: "if";
  readonly branches: readonly Branch[];
}

/** An `else` has no condition. */
export interface Branch {
  readonly condition: Expression | undefined;
  readonly body: Block;
}

export interface Iteration {
  readonly key: Name | undefined;
  readonly item: Name;
  readonly collection: Expression;
}

export type Loop = ForNode | ComprehensionNode;

export interface ForNode extends Span, Iteration {
  readonly kind: "for";
  readonly body: Block;
}

export interface IncludeNode extends Span {
  readonly kind: "include";
  readonly classes: readonly Expression[];
}

export interface ReturnNode extends Span {
  readonly kind: "return";
  readonly value: Expression;
}

export type Expression =
  | LiteralNode
  | DecimalNode
  | InterpolationNode
  | VariableNode
  | ArrayNode
  | MapNode
  | ComprehensionNode
  | ReferenceNode
  | CallNode
  | AccessNode
  | UnaryNode
  | BinaryNode
  | TernaryNode
  | GroupNode;

export interface LiteralNode extends Span {
  readonly kind: "literal";
  readonly value: string | number | boolean | null;
}

export interface DecimalNode extends Span {
  readonly kind: "decimal";
  readonly value: number;
}

export interface InterpolationNode extends Span {
  readonly kind: "interpolation";
  readonly parts: readonly Expression[];
}

export interface VariableNode extends Span {
  readonly kind: "variable";
  readonly name: string;
}

export interface ArrayNode extends Span {
  readonly kind: "array";
  readonly items: readonly Expression[];
}

export interface MapNode extends Span {
  readonly kind: "map";
  readonly entries: readonly { readonly key: Expression; readonly value: Expression }[];
}

export interface ComprehensionNode extends Span, Iteration {
  readonly kind: "comprehension";
  readonly condition: Expression | undefined;
  /** With one it builds a map, and otherwise an array. */
  readonly entryKey: Expression | undefined;
  readonly value: Expression;
}

/** With no names, it stands for every declaration of the type. */
export interface ReferenceNode extends Span {
  readonly kind: "reference";
  readonly type: string;
  readonly names: readonly Expression[];
}

export interface CallNode extends Span {
  readonly kind: "call";
  readonly name: string;
  readonly arguments: readonly Expression[];
}

export interface AccessNode extends Span {
  readonly kind: "access";
  readonly target: Expression;
  readonly key: Expression;
  /** Written `.key`, not `['key']`. */
  readonly dotted: boolean;
}

export interface UnaryNode extends Span {
  readonly kind: "unary";
  readonly operator: "!" | "-";
  readonly operand: Expression;
}

/** Binary operators, from the loosest to the tightest. */
export const OPERATOR_LEVELS = [
  ["||"],
  ["&&"],
  ["==", "!="],
  ["<", "<=", ">", ">=", "in"],
  ["??"],
  ["+", "-"],
  ["*", "/", "%"],
] as const;

export type Operator = (typeof OPERATOR_LEVELS)[number][number];

export interface BinaryNode extends Span {
  readonly kind: "binary";
  readonly operator: Operator;
  readonly left: Expression;
  readonly right: Expression;
}

/** `condition ? chosen : otherwise` */
export interface TernaryNode extends Span {
  readonly kind: "ternary";
  readonly condition: Expression;
  readonly chosen: Expression;
  readonly otherwise: Expression;
}

/** Parentheses, kept so that formatting keeps them. */
export interface GroupNode extends Span {
  readonly kind: "group";
  readonly inner: Expression;
}

/** The text of a string literal, or undefined for any other expression. */
export function constantText(expression: Expression | undefined): string | undefined {
  return expression?.kind === "literal" && typeof expression.value === "string"
    ? expression.value
    : undefined;
}

/** The word that a declaration, reference or call starts with. */
export function leadingWord({ file, start }: Span, word: string): Span {
  return { file, start, end: start + word.length };
}

/** The span from a declaration's type to the end of its title. */
export function headOf({ file, start, title }: DeclarationNode): Span {
  return { file, start, end: title.end };
}

export function valueOfConstant({ body }: DefinitionNode): Expression {
  const [statement] = body.statements;
  if (statement?.kind !== "return") throw new Error("This definition is no constant.");
  return statement.value;
}
