import type { Span } from "../../diagnostics/span.ts";
import type * as Ast from "../../parser/ast.ts";
import { constantText } from "../../parser/ast.ts";
import { type Bindings, Unresolved } from "../binder/bindings.ts";
import type { Definition } from "../binder/definition.ts";
import { arityOf } from "../binder/function-signature.ts";
import { FunctionCall } from "../functions/call.ts";
import { NODE_VARIABLES } from "../functions/node-variables.ts";
import { arityError } from "../functions/table.ts";
import { lookUp, missingKey } from "../values/access.ts";
import { mismatch } from "../values/mismatch.ts";
import { OPERATIONS } from "../values/operators.ts";
import { Fraction, Reference, type Value } from "../values/value.ts";
import type { BodyState } from "./body-state.ts";
import { addEntry, arrayOf, evaluateAll, mapOf, type Part, referenceTo, textFrom } from "./composites.ts";
import { constant, failing, folded } from "./constants.ts";
import type { Evaluate } from "./frame.ts";
import { compileIteration } from "./iteration.ts";
import { compileRead } from "./variables.ts";

const ALWAYS_BOOLEAN = new Set(["==", "!=", "<", "<=", ">", ">=", "in", "&&", "||", "!"]);

const CALL_WORK = 4;
const ENTRY_WORK = 4;

/** Compiles the expressions of one scope to closures, once for all nodes. */
export class ExpressionCompiler {
  /** What it costs to evaluate all that has been compiled, once. */
  work = 1;
  readonly state: BodyState;
  readonly #bindings: Bindings;

  constructor(state: BodyState) {
    this.state = state;
    this.#bindings = state.variables.bindings;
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

  /** Compiles an expression that must be a boolean. */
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

  /** A read of a parameter, from the top of its body. */
  parameter(name: Ast.Name): Evaluate {
    this.work++;
    return compileRead(this.state.variables, this.#bindings.useOfParameter(name), name);
  }

  #all(nodes: readonly Ast.Expression[]): Evaluate[] {
    return nodes.map((node) => this.compile(node));
  }

  #part(span: Ast.Expression): Part {
    return { evaluate: this.compile(span), span };
  }

  #variable(node: Ast.VariableNode): Evaluate {
    const found = this.#bindings.variables.of(node);
    if (found instanceof Unresolved) return failing(found.error);
    if (found.kind === "variable") return compileRead(this.state.variables, found, node);
    if (found.kind === "constant")
      return (frame) => frame.evaluation.calls.constant(found.definition, node, frame);
    const { input } = found;
    const inputs = this.state.use([input]);
    return (frame) => inputs(frame)[input].all();
  }

  #comprehension(node: Ast.ComprehensionNode): Evaluate {
    const inner = new ExpressionCompiler(this.state);
    const keeps = node.condition === undefined ? constant(true) : inner.condition(node.condition);
    const key = node.entryKey && inner.#part(node.entryKey);
    const value = inner.compile(node.value);
    const work = inner.work + (key === undefined ? 0 : ENTRY_WORK);
    const iterate = compileIteration(node, this.#bindings, this.compile(node.collection), work);
    if (key !== undefined) {
      const entry = { key, value };
      return (frame) => {
        const map = new Map<string, Value>();
        iterate(frame, (inside) => {
          if (keeps(inside)) addEntry(map, entry, inside);
        });
        return map;
      };
    }
    return (frame) => {
      const values: Value[] = [];
      iterate(frame, (inside) => {
        if (keeps(inside)) values.push(value(inside));
      });
      return values;
    };
  }

  #reference(node: Ast.ReferenceNode): Evaluate {
    const type = this.#bindings.references.of(node);
    if (type instanceof Unresolved) return failing(type.error);
    const names = this.#all(node.names);
    const [first] = names;
    if (first === undefined) return constant(new Reference(type, undefined));
    return referenceTo(type, names.length === 1 ? first : arrayOf(names), node);
  }

  /** What the function reads is not noted here: see `Binder.indirectReadsOf`. */
  #ownCall(syntax: Ast.CallNode, definition: Definition): Evaluate {
    const error = arityError(syntax, arityOf(definition));
    if (error !== undefined) return failing(() => error);
    const passed = this.#all(syntax.arguments);
    const site = { syntax, definition, variables: this.state.variables };
    return (frame) => frame.evaluation.calls.call(site, evaluateAll(passed, frame), frame);
  }

  #call(node: Ast.CallNode): Evaluate {
    const own = this.#bindings.ownFunctions.get(node);
    if (own !== undefined) return this.#ownCall(node, own);
    const found = this.#bindings.functions.of(node);
    if (found instanceof Unresolved) return failing(found.error);
    const error = arityError(node, found);
    if (error !== undefined) return failing(() => error);
    const passed = this.#all(node.arguments);
    this.work += CALL_WORK;
    const { evaluate, reads } = found;
    const inputs = this.state.use(reads);
    return (frame) =>
      evaluate(new FunctionCall(node, evaluateAll(passed, frame), frame.evaluation), inputs(frame));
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
    const fact = this.#isFacts(node.target) ? constantText(node.key) : undefined;
    if (fact === undefined) return folded(access, [target, key]);
    // Facts can be large, and most policies read a few, so only those are converted.
    const inputs = this.state.use(["facts"]);
    return (frame) => inputs(frame).facts.get(fact) ?? (lenient ? null : access(frame));
  }

  #isFacts(node: Ast.Expression): boolean {
    return node.kind === "variable" && this.#bindings.variables.of(node) === NODE_VARIABLES.get("facts");
  }

  #ternary(node: Ast.TernaryNode): Evaluate {
    const holds = this.condition(node.condition);
    if (holds.constant !== undefined) return this.compile(holds.constant ? node.chosen : node.otherwise);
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
    if (right.constant === null && operator === "==") return folded((frame) => left(frame) === null, [left]);
    if (right.constant === null && operator === "!=") return folded((frame) => left(frame) !== null, [left]);
    const operate = OPERATIONS[operator];
    return folded(
      (frame) => operate(left(frame), right(frame), { budget: frame.evaluation.budget, span: node }),
      [left, right],
    );
  }

  #logical({ operator, left, right }: Ast.BinaryNode): Evaluate {
    const decisive = operator === "||";
    const first = this.condition(left);
    if (first.constant === decisive) return first;
    const second = this.condition(right);
    return first.constant === undefined
      ? (frame) => (first(frame) === decisive ? decisive : second(frame))
      : second;
  }

  #coalesce({ left, right }: Ast.BinaryNode, lenient: boolean): Evaluate {
    const first = this.compile(left, true);
    if (first.constant !== undefined && first.constant !== null) return first;
    const second = this.compile(right, lenient);
    return first.constant === null ? second : (frame) => first(frame) ?? second(frame);
  }
}

function negated(value: Value, span: Span): Value {
  if (typeof value === "number") return 0 - value;
  if (value instanceof Fraction) return new Fraction(0 - value.amount);
  throw mismatch("'-' takes a number", value, span);
}
