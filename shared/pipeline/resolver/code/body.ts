import { Mistake } from "../../diagnostics/mistake.ts";
import type * as Ast from "../../parser/ast.ts";
import { headOf, leadingWord } from "../../parser/ast.ts";
import type { Span } from "../../diagnostics/span.ts";
import { type Definition, isDefine } from "../policy/definition.ts";
import type { Definitions } from "../policy/definitions.ts";
import { repeatedArgument } from "../policy/signature.ts";
import { mismatch } from "../values/mismatch.ts";
import { isArray, type Value } from "../values/value.ts";
import { ExpressionCompiler, failing } from "./expressions.ts";
import type { Execute, Frame } from "./frame.ts";
import { compileIteration } from "./iteration.ts";
import { assignedTwice, assignsGiven, GIVEN, Scope, sourcesExcludeEachOther } from "./scope.ts";
import { Unknown } from "./unknown.ts";

/** A definition's compiled body. */
export interface Body {
  readonly scope: Scope;
  /** The slots that a frame starts with: the defaults that are constants. */
  readonly blank: readonly (Value | undefined)[];
  readonly weight: number;
  readonly execute: Execute;
}

export function compileBody({ node }: Definition, definitions: Definitions): Body {
  const scope = Scope.of(node);
  const expressions = new ExpressionCompiler(scope, definitions);
  const statements = new StatementCompiler(expressions, node);
  const blank = Array.from(scope.variables.values(), (_, slot) => {
    const fallback = node.parameters[slot]?.fallback;
    return fallback?.kind === "literal" ? fallback.value : undefined;
  });
  // A default that is never read is worked out all the same, as any variable is.
  const defaults = node.parameters
    .filter(({ fallback }) => fallback !== undefined && fallback.kind !== "literal")
    .map(({ name }) => expressions.compile({ ...name, kind: "variable", name: name.text }));
  const execute = sequence([...defaults, statements.block(node.body)]);
  return { scope, blank, weight: expressions.weight + blank.length, execute };
}

export function classInDefine(span: Span): Mistake {
  const suggestion =
    "Realize it in a class or a node block, and refer to it here with depends => class['NAME'].";
  return new Mistake("class-in-define", "A define cannot realize a class.", span, { suggestion });
}

/** Goes on past a statement that cannot be known yet, to learn all that the others ask or get wrong. */
function sequence(steps: readonly Execute[]): Execute {
  const [only] = steps;
  if (only !== undefined && steps.length === 1) return only;
  return (frame) => {
    for (const step of steps) {
      try {
        step(frame);
      } catch (error) {
        if (!(error instanceof Unknown)) throw error;
        frame.run.incomplete = true;
      }
    }
  };
}

class StatementCompiler {
  readonly #expressions: ExpressionCompiler;
  readonly #scope: Scope;
  readonly #definition: Ast.DefinitionNode;
  /** The variables that could be assigned twice, depending on the conditions. */
  readonly #doubtful = new Set<string>();
  readonly #assigners = new Map<Ast.Name, (frame: Frame) => Value>();

  constructor(expressions: ExpressionCompiler, definition: Ast.DefinitionNode) {
    this.#expressions = expressions;
    this.#scope = expressions.scope;
    this.#definition = definition;
    for (const [name, variable] of this.#scope.variables) {
      if (!sourcesExcludeEachOther(variable)) this.#doubtful.add(name);
      for (const source of variable.sources) {
        if (source.expression === undefined) continue;
        const evaluate = expressions.compile(source.expression);
        this.#scope.values.set(source, evaluate);
        this.#assigners.set(source.name, evaluate);
      }
    }
  }

  block({ statements }: Ast.Block): Execute {
    return sequence(statements.map((statement) => this.#statement(statement)));
  }

  #statement(node: Ast.Statement): Execute {
    this.#expressions.weight++;
    switch (node.kind) {
      case "declaration":
        return this.#declaration(node);
      case "assignment":
        return this.#assignment(node);
      case "if":
        return this.#conditional(node);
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
    const mistake = this.#mistakeIn(node, definition);
    const title = mistake === undefined ? expressions.compile(node.title) : failing(mistake);
    const site = {
      node,
      scope: this.#scope,
      definition,
      title,
      arguments: node.arguments.map(({ value }) => expressions.compile(value)),
    };
    return (frame) => frame.run.declare(site, frame);
  }

  #mistakeIn(node: Ast.DeclarationNode, definition: Definition | undefined): (() => Mistake) | undefined {
    if (node.type === "class" && isDefine(this.#definition)) return () => classInDefine(headOf(node));
    if (node.type !== "class" && definition === undefined) {
      return () => this.#expressions.definitions.unknownType(node.type, leadingWord(node, node.type));
    }
    const repeated = repeatedArgument(node.arguments);
    return repeated && (() => repeated);
  }

  #assignment({ name }: Ast.Assignment): Execute {
    const scope = this.#scope;
    const variable = scope.variables.get(name.text);
    const evaluate = this.#assigners.get(name);
    if (variable === undefined || evaluate === undefined || GIVEN.includes(name.text))
      return failing(() => assignsGiven(name));
    const { slot, sources } = variable;
    const [first] = sources;
    if (first.path.length === 0 && first.name !== name) return failing(() => assignedTwice(first.name, name));
    if (this.#doubtful.has(name.text) && first.path.length > 0) {
      return (frame) => frame.slots[slot] === undefined && scope.force(variable, frame, name);
    }
    return (frame) => {
      if (frame.slots[slot] === undefined) frame.slots[slot] = evaluate(frame);
    };
  }

  #conditional(node: Ast.Conditional): Execute {
    const conditions = node.branches.map(({ condition }) =>
      condition ? this.#expressions.condition(condition) : () => true,
    );
    const bodies = node.branches.map(({ body }) => this.block(body));
    const choose = (frame: Frame): number => {
      for (let branch = 0; branch < conditions.length; branch++)
        if (conditions[branch]?.(frame)) return branch;
      return bodies.length;
    };
    this.#scope.choices.set(node, choose);
    return (frame) => bodies[choose(frame)]?.(frame);
  }

  #loop(node: Ast.Loop): Execute {
    const inner = this.#expressions.within(node, node.body);
    const body = new StatementCompiler(inner, this.#definition).block(node.body);
    const iterate = compileIteration(node, this.#expressions.compile(node.collection), inner);
    return (frame) => iterate(frame, body);
  }

  #include(node: Ast.Include): Execute {
    if (isDefine(this.#definition)) return failing(() => classInDefine(node));
    const lists = node.classes.map((span) => ({ span, evaluate: this.#expressions.compile(span) }));
    return (frame) => {
      for (const { span, evaluate } of lists) {
        const value = evaluate(frame);
        for (const name of isArray(value) ? value : [value]) {
          if (typeof name !== "string") throw mismatch("A class's name must be a string", name, span);
          frame.run.include(name, span, frame);
        }
      }
    };
  }
}
