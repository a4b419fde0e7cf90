import type { Span } from "../../diagnostics/span.ts";
import type * as Ast from "../../parser/ast.ts";
import { constantText, leadingWord } from "../../parser/ast.ts";
import { FunctionCall } from "../functions/call.ts";
import { functionFor, reachesOut } from "../functions/table.ts";
import type { Definitions } from "../policy/definitions.ts";
import { lookUp, missingKey } from "../values/access.ts";
import { mismatch } from "../values/mismatch.ts";
import { OPERATIONS } from "../values/operators.ts";
import { Fraction, Reference, type Value } from "../values/value.ts";
import { arrayOf, evaluateAll, mapOf, type Part, referenceTo, textFrom } from "./composites.ts";
import { constant, failing, folded } from "./constants.ts";
import type { Evaluate, Frame } from "./frame.ts";
import { compileIteration } from "./iteration.ts";
import { GIVEN, type Scope } from "./scope.ts";

const ALWAYS_BOOLEAN = new Set(["==", "!=", "<", "<=", ">", ">=", "in", "&&", "||", "!"]);

/** Turns the expressions of one scope into closures, once for all the nodes that will run them. */
export class ExpressionCompiler {
  /** The work of running all that was compiled, once. */
  work = 1;
  readonly scope: Scope<Frame>;
  readonly definitions: Definitions;

  constructor(scope: Scope<Frame>, definitions: Definitions) {
    this.scope = scope;
    this.definitions = definitions;
  }

  /** With `lenient`, as on the left of `??`, a missing key reads as undef. */
  compile(node: Ast.Expression, lenient = false): Evaluate {
    this.work++;
    switch (node.kind) {
      case "literal":
        return constant(node.value);
      case "decimal":
        return constant(new Fraction(node.value));
      case "group":
        return this.compile(node.inner, lenient);
      case "variable":
        return this.#variable(node);
      case "interpolation":
        return textFrom(
          node.parts.map((part) => this.#part(part)),
          node,
        );
      case "array":
        return arrayOf(this.#all(node.items));
      case "map":
        return mapOf(
          node.entries.map(({ key, value }) => ({ key: this.#part(key), value: this.compile(value) })),
        );
      case "comprehension":
        return this.#comprehension(node);
      case "reference":
        return this.#reference(node);
      case "call":
        return this.#call(node);
      case "access":
        return this.#access(node, lenient);
      case "unary":
        return this.#unary(node);
      case "binary":
        return this.#binary(node, lenient);
      case "ternary":
        return this.#ternary(node);
    }
  }

  /** An expression that gives a boolean, or fails. */
  condition(node: Ast.Expression): Evaluate {
    const evaluate = this.compile(node);
    if ("operator" in node && ALWAYS_BOOLEAN.has(node.operator)) return evaluate;
    const checked: Evaluate = (frame) => {
      const value = evaluate(frame);
      if (typeof value === "boolean") return value;
      throw mismatch("A condition must be a boolean", value, node, "Compare it, as in $x != undef.");
    };
    return folded(checked, [evaluate]);
  }

  /** A compiler for the inside of a loop. */
  within(loop: Ast.Iteration, body?: Ast.Block): ExpressionCompiler {
    return new ExpressionCompiler(this.scope.within(loop, body), this.definitions);
  }

  #all(nodes: readonly Ast.Expression[]): Evaluate[] {
    return nodes.map((node) => this.compile(node));
  }

  #part(span: Ast.Expression): Part {
    return { evaluate: this.compile(span), span };
  }

  #variable(node: Ast.VariableNode): Evaluate {
    if (GIVEN.includes(node.name)) this.scope.reachOut();
    if (node.name === "facts") return ({ evaluation }) => evaluation.given.facts();
    if (node.name === "node") return ({ evaluation }) => evaluation.given.node();
    const found = this.scope.find(node.name);
    if (found === undefined) return failing(() => this.scope.undefinedVariable(node.name, node));
    const { variable, scope, hops } = found;
    const { slot, known } = variable;
    if (known !== undefined) return constant(known);
    let read: Evaluate = (frame) => {
      const value = frame.slots[slot];
      return value === undefined ? scope.force(variable, frame, node) : value;
    };
    for (let hop = 0; hop < hops; hop++) read = inOuterFrame(read);
    return read;
  }

  #comprehension(node: Ast.ComprehensionNode): Evaluate {
    const inner = this.within(node);
    const keeps = node.condition === undefined ? constant(true) : inner.condition(node.condition);
    const value = inner.compile(node.value);
    const iterate = compileIteration(node, this.compile(node.collection), inner);
    return (frame) => {
      const values: Value[] = [];
      iterate(frame, (turn) => {
        if (keeps(turn)) values.push(value(turn));
      });
      return values;
    };
  }

  #reference(node: Ast.ReferenceNode): Evaluate {
    const type = this.definitions.identify(node.type, node.file);
    if (type === undefined)
      return failing(() => this.definitions.unknownType(node.type, leadingWord(node, node.type)));
    const names = this.#all(node.names);
    const [first] = names;
    if (first === undefined) return constant(new Reference(type, undefined));
    return referenceTo(type, names.length === 1 ? first : arrayOf(names), node);
  }

  #call(node: Ast.CallNode): Evaluate {
    const found = functionFor(node);
    if (typeof found !== "function") return failing(found.error);
    const given = this.#all(node.arguments);
    this.work += 4;
    if (reachesOut(node)) this.scope.reachOut();
    return (frame) => found(new FunctionCall(node, evaluateAll(given, frame), frame));
  }

  #access(node: Ast.AccessNode, lenient: boolean): Evaluate {
    const target = this.compile(node.target, lenient);
    const key = this.compile(node.key);
    const access: Evaluate = (frame) => {
      const holder = target(frame);
      if (lenient && holder === null) return null;
      const name = key(frame);
      const value = lookUp(holder, name, node);
      if (value === undefined && !lenient) throw missingKey(holder, name, node);
      return value ?? null;
    };
    const fact =
      node.target.kind === "variable" && node.target.name === "facts" ? constantText(node.key) : undefined;
    if (fact === undefined) return folded(access, [target, key]);
    // Facts can be large, and most policies read a few.
    return (frame) => frame.evaluation.given.fact(fact) ?? (lenient ? null : access(frame));
  }

  #ternary(node: Ast.TernaryNode): Evaluate {
    const holds = this.condition(node.condition);
    if (holds.known !== undefined) return this.compile(holds.known ? node.chosen : node.otherwise);
    const chosen = this.compile(node.chosen);
    const otherwise = this.compile(node.otherwise);
    return (frame) => (holds(frame) ? chosen(frame) : otherwise(frame));
  }

  #unary(node: Ast.UnaryNode): Evaluate {
    const isNot = node.operator === "!";
    const operand = isNot ? this.condition(node.operand) : this.compile(node.operand);
    return folded(isNot ? (frame) => !operand(frame) : (frame) => negated(operand(frame), node), [operand]);
  }

  #binary(node: Ast.BinaryNode, lenient: boolean): Evaluate {
    const { operator } = node;
    if (operator === "&&" || operator === "||") return this.#logical(node);
    if (operator === "??") return this.#coalesce(node, lenient);
    const left = this.compile(node.left);
    const right = this.compile(node.right);
    if (right.known === null && operator === "==") return folded((frame) => left(frame) === null, [left]);
    if (right.known === null && operator === "!=") return folded((frame) => left(frame) !== null, [left]);
    const operate = OPERATIONS[operator];
    return folded(
      (frame) => operate(left(frame), right(frame), { budget: frame.evaluation.budget, span: node }),
      [left, right],
    );
  }

  #logical({ operator, left, right }: Ast.BinaryNode): Evaluate {
    const decisive = operator === "||";
    const first = this.condition(left);
    if (first.known === decisive) return first;
    const second = this.condition(right);
    return first.known === undefined
      ? (frame) => (first(frame) === decisive ? decisive : second(frame))
      : second;
  }

  #coalesce({ left, right }: Ast.BinaryNode, lenient: boolean): Evaluate {
    const first = this.compile(left, true);
    if (first.known !== undefined && first.known !== null) return first;
    const second = this.compile(right, lenient);
    return first.known === null ? second : (frame) => first(frame) ?? second(frame);
  }
}

function inOuterFrame(read: Evaluate): Evaluate {
  return (frame) => read(frame.outer ?? frame);
}

function negated(value: Value, span: Span): Value {
  if (typeof value === "number") return 0 - value;
  if (value instanceof Fraction) return new Fraction(0 - value.amount);
  throw mismatch("'-' takes a number", value, span);
}
