import type { DiagnosticError } from "../../diagnostics/error.ts";
import type * as Ast from "../../parser/ast.ts";
import { headOf } from "../../parser/ast.ts";
import { Unresolved } from "../binder/bindings.ts";
import { classInDefine, givesValue, isDefine } from "../binder/definition.ts";
import { repeatedArgument } from "../binder/signature.ts";
import { mismatch } from "../values/mismatch.ts";
import { isArray } from "../values/value.ts";
import { constant, failing } from "./constants.ts";
import { ExpressionCompiler } from "./expressions.ts";
import type { CompiledVariables, Evaluate, Execute, Frame } from "./frame.ts";
import { compileIteration } from "./iteration.ts";
import { compileReturn, untilReturn } from "./returns.ts";
import { siteOf } from "./site.ts";
import { force } from "./variables.ts";

/** A branch of an `if` that no constant condition rules out. */
interface PossibleBranch {
  readonly index: number;
  readonly holds: Evaluate;
  readonly body: Execute;
}

function nothing(): void {}

/** Skips a statement that needs an unknown value and goes on, to find the queries and errors of the others too. */
export function sequence(all: readonly Execute[]): Execute {
  const statements = all.filter((statement) => statement !== nothing);
  if (statements.length <= 1) return statements[0] ?? nothing;
  return (frame) => {
    for (const statement of statements) {
      try {
        statement(frame);
      } catch (error) {
        frame.evaluation.skipIfUnknown(error);
      }
    }
  };
}

/** Compiles the statements of one scope to closures. */
export class StatementCompiler {
  readonly #expressions: ExpressionCompiler;
  readonly #variables: CompiledVariables;
  readonly #definition: Ast.DefinitionNode;

  constructor(expressions: ExpressionCompiler, definition: Ast.DefinitionNode) {
    this.#expressions = expressions;
    this.#variables = expressions.state.variables;
    this.#definition = definition;
  }

  /** A block is `unconditional` if every execution of its scope reaches it. */
  block({ statements }: Ast.Block, unconditional: boolean): Execute {
    const compiled = statements.map((statement) => this.#statement(statement, unconditional));
    return givesValue(this.#definition) ? untilReturn(compiled) : sequence(compiled);
  }

  #statement(node: Ast.Statement, unconditional: boolean): Execute {
    this.#expressions.work++;
    switch (node.kind) {
      case "declaration":
        return this.#declaration(node);
      case "assignment":
        return this.#assignment(node, unconditional);
      case "if":
        return this.#if(node, unconditional);
      case "for":
        return this.#for(node);
      case "include":
        return this.#include(node);
      case "return":
        return compileReturn(node, this.#expressions.compile(node.value));
      case "call":
        return this.#expressions.compile(node);
    }
  }

  #declaration(node: Ast.DeclarationNode): Execute {
    const expressions = this.#expressions;
    const declared = this.#variables.bindings.declarations.of(node);
    const unresolved = declared instanceof Unresolved;
    const error = unresolved ? declared.error : this.#errorIn(node);
    // The title is evaluated first, so the evaluator recovers from this as from any error in a declaration.
    const title = error === undefined ? expressions.compile(node.title) : failing(error);
    const compiled = node.arguments.map(({ value }) => expressions.compile(value));
    const definition = unresolved || declared === "class" ? undefined : declared;
    const site = siteOf(node, this.#variables, definition, title, compiled);
    return (frame) => frame.evaluation.declare(site, frame);
  }

  #errorIn(node: Ast.DeclarationNode): (() => DiagnosticError) | undefined {
    if (node.type === "class" && isDefine(this.#definition)) return () => classInDefine(headOf(node));
    const repeated = repeatedArgument(node.arguments);
    return repeated && (() => repeated);
  }

  #assignment({ name, value }: Ast.AssignmentNode, unconditional: boolean): Execute {
    const variables = this.#variables;
    const { variable, conflict } = variables.bindings.sources.of(name);
    const evaluate = this.#expressions.compile(value);
    variables.sources.set(name, evaluate);
    if (conflict !== undefined) return failing(conflict);
    const { slot } = variable;
    // Forcing checks that the conditions lead to only one of the assignments.
    if (variable.mayConflict)
      return (frame) => frame.slots[slot] === undefined && force(variables, variable, frame, name);
    if (unconditional && evaluate.constant !== undefined) {
      variables.constants.set(variable, evaluate.constant);
      return nothing;
    }
    return (frame) => {
      if (frame.slots[slot] === undefined) frame.slots[slot] = evaluate(frame);
    };
  }

  #if(node: Ast.IfNode, unconditional: boolean): Execute {
    const possible: PossibleBranch[] = [];
    for (const [index, { condition, body }] of node.branches.entries()) {
      const holds = condition === undefined ? constant(true) : this.#expressions.condition(condition);
      if (holds.constant === false) continue;
      const alwaysTaken = possible.length === 0 && holds.constant === true;
      possible.push({ index, holds, body: this.block(body, unconditional && alwaysTaken) });
      if (holds.constant === true) break;
    }
    const choose = (frame: Frame): PossibleBranch | undefined => possible.find(({ holds }) => holds(frame));
    this.#variables.branches.set(node, (frame) => choose(frame)?.index);
    const [first] = possible;
    if (first === undefined || first.holds.constant === true) return first?.body ?? nothing;
    return (frame) => choose(frame)?.body(frame);
  }

  #for(node: Ast.ForNode): Execute {
    const { bindings } = this.#variables;
    const inner = new ExpressionCompiler(this.#expressions.state);
    const body = new StatementCompiler(inner, this.#definition).block(node.body, true);
    const iterate = compileIteration(node, bindings, this.#expressions.compile(node.collection), inner.work);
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
