import { Mistake } from "../../diagnostics/mistake.ts";
import type { Span } from "../../diagnostics/span.ts";
import { quoted } from "../../diagnostics/wording.ts";
import type * as Ast from "../../parser/ast.ts";
import { constantText, leadingWord } from "../../parser/ast.ts";
import { Invocation } from "../functions/invocation.ts";
import { functionFor } from "../functions/table.ts";
import type { Definitions } from "../policy/definitions.ts";
import { lookUp, missingKey } from "../values/access.ts";
import { mismatch } from "../values/mismatch.ts";
import { OPERATIONS } from "../values/operators.ts";
import { TextBuilder } from "../values/text.ts";
import { Fraction, isArray, Reference, type Value } from "../values/value.ts";
import type { Evaluate, Frame } from "./frame.ts";
import { compileIteration } from "./iteration.ts";
import type { Scope } from "./scope.ts";

/** Turns the expressions of one scope into closures, once for all the nodes that will run them. */
export class ExpressionCompiler {
  /** The work of running all that was compiled, once. */
  weight = 1;
  readonly scope: Scope;
  readonly definitions: Definitions;

  constructor(scope: Scope, definitions: Definitions) {
    this.scope = scope;
    this.definitions = definitions;
  }

  /** With `lenient`, as on the left of `??`, a missing key reads as undef. */
  compile(node: Ast.Expression, lenient = false): Evaluate {
    this.weight++;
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
        return this.#interpolation(node);
      case "array":
        return this.#array(node.items);
      case "map":
        return this.#map(node);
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
      case "choice":
        return this.#choice(node);
    }
  }

  condition(node: Ast.Expression): (frame: Frame) => boolean {
    const evaluate = this.compile(node);
    return (frame) => {
      const value = evaluate(frame);
      if (typeof value === "boolean") return value;
      throw mismatch("A condition must be a boolean", value, node, "Compare it, as in $x != undef.");
    };
  }

  #variable(node: Ast.Variable): Evaluate {
    if (node.name === "facts") return ({ run }) => run.given.facts(node);
    if (node.name === "node") return ({ run }) => run.given.node(node);
    const found = this.scope.find(node.name);
    if (found === undefined) return failing(() => this.scope.undefinedVariable(node.name, node));
    const { variable, scope, hops } = found;
    const { slot } = variable;
    let read: Evaluate = (frame) => {
      const value = frame.slots[slot];
      return value === undefined ? scope.force(variable, frame, node) : value;
    };
    for (let hop = 0; hop < hops; hop++) read = inOuterFrame(read);
    return read;
  }

  #interpolation(node: Ast.Interpolation): Evaluate {
    const parts = node.parts.map((part) => ({ evaluate: this.compile(part), span: part }));
    return (frame) => {
      const text = new TextBuilder({ budget: frame.run.budget, span: node });
      for (const { evaluate, span } of parts) text.add(evaluate(frame), span);
      return text.finish();
    };
  }

  #array(nodes: readonly Ast.Expression[]): (frame: Frame) => Value[] {
    const items = nodes.map((item) => this.compile(item));
    return (frame) => items.map((item) => item(frame));
  }

  #map(node: Ast.MapNode): Evaluate {
    const entries = node.entries.map(({ key, value }) => ({
      span: key,
      key: this.compile(key),
      value: this.compile(value),
    }));
    return (frame) => {
      const map = new Map<string, Value>();
      for (const entry of entries) {
        const key = entry.key(frame);
        if (typeof key !== "string") throw mismatch("A map's key must be a string", key, entry.span);
        if (map.has(key))
          throw new Mistake("duplicate-key", `The key ${quoted(key)} is given twice.`, entry.span);
        map.set(key, entry.value(frame));
      }
      return map;
    };
  }

  #comprehension(node: Ast.Comprehension): Evaluate {
    const inner = this.within(node);
    const keeps = node.condition && inner.condition(node.condition);
    const value = inner.compile(node.value);
    const iterate = compileIteration(node, this.compile(node.collection), inner);
    return (frame) => {
      const values: Value[] = [];
      iterate(frame, (turn) => {
        if (keeps === undefined || keeps(turn)) values.push(value(turn));
      });
      return values;
    };
  }

  /** A compiler for the inside of a loop. */
  within(loop: Ast.Iteration, body?: Ast.Block): ExpressionCompiler {
    return new ExpressionCompiler(this.scope.within(loop, body), this.definitions);
  }

  #reference(node: Ast.ReferenceNode): Evaluate {
    const type = this.definitions.identify(node.type, node.file);
    if (type === undefined)
      return failing(() => this.definitions.unknownType(node.type, leadingWord(node, node.type)));
    const [first, second] = node.names;
    if (first === undefined) return constant(new Reference(type, undefined));
    const names = second === undefined ? this.compile(first) : this.#array(node.names);
    const refer = (name: Value): Reference => {
      if (typeof name !== "string") throw mismatch("A reference's name must be a string", name, node);
      return new Reference(type, name);
    };
    return (frame) => {
      const value = names(frame);
      if (!isArray(value)) return refer(value);
      frame.run.budget.spend(value.length * 4, node);
      return value.map(refer);
    };
  }

  #call(node: Ast.Call): Evaluate {
    const found = functionFor(node);
    if (typeof found !== "function") return failing(found.mistake);
    const given = this.#array(node.arguments);
    this.weight += 4;
    return (frame) => found(new Invocation(node, given(frame), frame));
  }

  #access(node: Ast.Access, lenient: boolean): Evaluate {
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
    // Facts can be large, and most policies read a few.
    return fact === undefined ? access : (frame) => frame.run.given.fact(fact, node) ?? access(frame);
  }

  #choice(node: Ast.Choice): Evaluate {
    const holds = this.condition(node.condition);
    const chosen = this.compile(node.chosen);
    const otherwise = this.compile(node.otherwise);
    return (frame) => (holds(frame) ? chosen(frame) : otherwise(frame));
  }

  #unary(node: Ast.Unary): Evaluate {
    if (node.operator === "!") {
      const holds = this.condition(node.operand);
      return (frame) => !holds(frame);
    }
    const operand = this.compile(node.operand);
    return (frame) => negated(operand(frame), node);
  }

  #binary(node: Ast.Binary, lenient: boolean): Evaluate {
    const { operator } = node;
    if (operator === "&&" || operator === "||") {
      const first = this.condition(node.left);
      const second = this.condition(node.right);
      return operator === "&&"
        ? (frame) => first(frame) && second(frame)
        : (frame) => first(frame) || second(frame);
    }
    const left = this.compile(node.left, operator === "??");
    const right = this.compile(node.right, operator === "??" && lenient);
    if (operator === "??") return (frame) => left(frame) ?? right(frame);
    if (node.right.kind === "literal" && node.right.value === null) {
      if (operator === "==") return (frame) => left(frame) === null;
      if (operator === "!=") return (frame) => left(frame) !== null;
    }
    const operate = OPERATIONS[operator];
    return (frame) => operate(left(frame), right(frame), { budget: frame.run.budget, span: node });
  }
}

function constant(value: Value): Evaluate {
  return () => value;
}

/** A mistake that compiling can see counts only for the nodes whose evaluation gets there. */
export function failing(mistake: () => Mistake): () => never {
  return () => {
    throw mistake();
  };
}

function inOuterFrame(read: Evaluate): Evaluate {
  return (frame) => read(frame.outer ?? frame);
}

function negated(value: Value, span: Span): Value {
  if (typeof value === "number") return 0 - value;
  if (value instanceof Fraction) return new Fraction(0 - value.amount);
  throw mismatch("'-' takes a number", value, span);
}
