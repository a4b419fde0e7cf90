import { DiagnosticError } from "../../diagnostics/error.ts";
import type { Span } from "../../diagnostics/span.ts";
import type * as Ast from "../../parser/ast.ts";
import { headOf, leadingWord } from "../../parser/ast.ts";
import { type Definition, isDefine } from "../policy/definition.ts";
import { repeatedArgument } from "../policy/signature.ts";
import { mismatch } from "../values/mismatch.ts";
import { isArray } from "../values/value.ts";
import { constant, failing } from "./constants.ts";
import type { ExpressionCompiler } from "./expressions.ts";
import type { Evaluate, Execute, Frame } from "./frame.ts";
import { compileIteration } from "./iteration.ts";
import {
  assignedTwice,
  assignsGiven,
  GIVEN,
  type Scope,
  sourcesExcludeEachOther,
  type Variable,
} from "./scope.ts";

export function classInDefine(span: Span): DiagnosticError {
  const suggestion =
    "Realize it in a class or a node block, and refer to it here with depends => class['NAME'].";
  return new DiagnosticError("class-in-define", "A define cannot realize a class.", span, { suggestion });
}

function nothing(): void {}

/** Goes on past a statement that cannot be known yet, to learn all that the others ask or get wrong. */
export function sequence(statements: readonly Execute[]): Execute {
  const steps = statements.filter((step) => step !== nothing);
  if (steps.length <= 1) return steps[0] ?? nothing;
  return (frame) => {
    for (const step of steps) {
      try {
        step(frame);
      } catch (error) {
        frame.evaluation.skipIfUnknown(error);
      }
    }
  };
}

/** Turns the statements of one scope into closures. */
export class StatementCompiler {
  readonly #expressions: ExpressionCompiler;
  readonly #scope: Scope<Frame>;
  readonly #definition: Ast.DefinitionNode;
  /** The variables that could be assigned twice, depending on the conditions. */
  readonly #doubtful: ReadonlySet<Variable>;

  constructor(expressions: ExpressionCompiler, definition: Ast.DefinitionNode) {
    this.#expressions = expressions;
    this.#scope = expressions.scope;
    this.#definition = definition;
    this.#doubtful = new Set(
      [...this.#scope.variables.values()].filter((variable) => !sourcesExcludeEachOther(variable)),
    );
  }

  /** A block is `certain` if every run of its scope gets there. */
  block({ statements }: Ast.Block, certain: boolean): Execute {
    return sequence(statements.map((statement) => this.#statement(statement, certain)));
  }

  #statement(node: Ast.Statement, certain: boolean): Execute {
    this.#expressions.work++;
    switch (node.kind) {
      case "declaration":
        return this.#declaration(node);
      case "assignment":
        return this.#assignment(node, certain);
      case "if":
        return this.#conditional(node, certain);
      case "for":
        return this.#loop(node);
      case "include":
        return this.#include(node);
      case "call":
        return this.#expressions.compile(node);
    }
  }

  #declaration(node: Ast.DeclarationNode): Execute {
    const expressions = this.#expressions;
    const definition = expressions.definitions.find(node.type, node.file);
    if (node.type !== "exec" || this.#scope.loop !== undefined) this.#scope.reachOut();
    const error = this.#errorIn(node, definition);
    const title = error === undefined ? expressions.compile(node.title) : failing(error);
    const given = node.arguments.map(({ value }) => expressions.compile(value));
    const site = {
      node,
      scope: this.#scope,
      definition,
      title,
      arguments: given,
      body: undefined,
      recording: undefined,
    };
    return (frame) => frame.evaluation.declare(site, frame);
  }

  #errorIn(
    node: Ast.DeclarationNode,
    definition: Definition | undefined,
  ): (() => DiagnosticError) | undefined {
    if (node.type === "class" && isDefine(this.#definition)) return () => classInDefine(headOf(node));
    if (node.type !== "class" && definition === undefined) {
      return () => this.#expressions.definitions.unknownType(node.type, leadingWord(node, node.type));
    }
    const repeated = repeatedArgument(node.arguments);
    return repeated && (() => repeated);
  }

  #assignment({ name, value }: Ast.AssignmentNode, certain: boolean): Execute {
    const scope = this.#scope;
    const variable = scope.variables.get(name.text);
    const evaluate = this.#expressions.compile(value);
    scope.values.set(name, evaluate);
    if (variable === undefined || GIVEN.includes(name.text)) return failing(() => assignsGiven(name));
    const {
      slot,
      sources: [first],
    } = variable;
    if (first.path.length === 0 && first.name !== name) return failing(() => assignedTwice(first.name, name));
    if (first.path.length > 0 && this.#doubtful.has(variable)) {
      return (frame) => frame.slots[slot] === undefined && scope.force(variable, frame, name);
    }
    if (certain && evaluate.known !== undefined) {
      variable.known = evaluate.known;
      return nothing;
    }
    return (frame) => {
      if (frame.slots[slot] === undefined) frame.slots[slot] = evaluate(frame);
    };
  }

  #conditional(node: Ast.IfNode, certain: boolean): Execute {
    const open: { readonly branch: number; readonly holds: Evaluate; readonly body: Execute }[] = [];
    for (const [branch, { condition, body }] of node.branches.entries()) {
      const holds = condition === undefined ? constant(true) : this.#expressions.condition(condition);
      if (holds.known === false) continue;
      open.push({
        branch,
        holds,
        body: this.block(body, certain && open.length === 0 && holds.known === true),
      });
      if (holds.known === true) break;
    }
    const choose = (frame: Frame): (typeof open)[number] | undefined =>
      open.find(({ holds }) => holds(frame));
    this.#scope.choices.set(node, (frame) => choose(frame)?.branch);
    const [first] = open;
    if (first === undefined || first.holds.known === true) return first?.body ?? nothing;
    return (frame) => choose(frame)?.body(frame);
  }

  #loop(node: Ast.ForNode): Execute {
    const inner = this.#expressions.within(node, node.body);
    const body = new StatementCompiler(inner, this.#definition).block(node.body, true);
    const iterate = compileIteration(node, this.#expressions.compile(node.collection), inner);
    return (frame) => iterate(frame, body);
  }

  #include(node: Ast.IncludeNode): Execute {
    if (isDefine(this.#definition)) return failing(() => classInDefine(node));
    const lists = node.classes.map((span) => ({ span, evaluate: this.#expressions.compile(span) }));
    return (frame) => {
      for (const { span, evaluate } of lists) {
        const value = evaluate(frame);
        for (const name of isArray(value) ? value : [value]) {
          if (typeof name !== "string") throw mismatch("A class's name must be a string", name, span);
          frame.evaluation.include(name, span, frame);
        }
      }
    };
  }
}
