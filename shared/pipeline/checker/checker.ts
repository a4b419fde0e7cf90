import { diagnosticOf } from "../diagnostics/error.ts";
import type { DiagnosticList } from "../diagnostics/list.ts";
import type * as Ast from "../parser/ast.ts";
import { constantText, headOf, isSpread } from "../parser/ast.ts";
import { childrenOf, stringLiteralsIn } from "../parser/walk.ts";
import { type Bindings, Unresolved } from "../resolver/binder/bindings.ts";
import { CLASS_TYPE, classInDefine, type Definition, isDefine } from "../resolver/binder/definition.ts";
import { arityOf, fillsParameter, missingReturn } from "../resolver/binder/function-signature.ts";
import type { Scope } from "../resolver/binder/scope.ts";
import {
  isBuiltInArgument,
  missingArgument,
  parameterFor,
  repeatedArgument,
} from "../resolver/binder/signature.ts";
import { errorsInScope, findCycle, variableCycle } from "../resolver/binder/variable-errors.ts";
import { notAReference, undeclared } from "../resolver/evaluator/relationships.ts";
import type { FileFormat } from "../resolver/functions/descriptor.ts";
import { arityError, FUNCTIONS } from "../resolver/functions/table.ts";
import type { CompiledPolicy } from "../resolver/policy/compiled-policy.ts";
import { Budget } from "../resolver/values/budget.ts";
import { conforms, typeViolation } from "../resolver/values/types.ts";
import { Reference } from "../resolver/values/value.ts";

/** Reports the errors that a definition's text shows, in every branch and without evaluating it. */
export function checkDefinition(
  definition: Definition,
  policy: CompiledPolicy,
  diagnostics: DiagnosticList,
): void {
  new Checker(definition, policy, diagnostics).check();
}

/** Reports constants that name each other in a circle. One that passes through a function shows only in evaluation. */
export function checkConstants({ definitions, binder }: CompiledPolicy, diagnostics: DiagnosticList): void {
  const constants = definitions.own.filter(({ syntax }) => syntax.form === "const");
  const cycle = findCycle(constants, (constant) => [...binder.bindingsOf(constant).constants.values()]);
  if (cycle !== undefined) diagnostics.error(variableCycle(cycle.map(({ syntax }) => syntax.names[0])));
}

class Checker {
  readonly #definition: Definition;
  readonly #syntax: Ast.DefinitionNode;
  readonly #bindings: Bindings;
  readonly #policy: CompiledPolicy;
  readonly #diagnostics: DiagnosticList;
  readonly #budget = new Budget();

  constructor(definition: Definition, policy: CompiledPolicy, diagnostics: DiagnosticList) {
    this.#definition = definition;
    this.#syntax = definition.syntax;
    this.#bindings = policy.binder.bindingsOf(definition);
    this.#policy = policy;
    this.#diagnostics = diagnostics;
  }

  check(): void {
    this.#scope(this.#bindings.scope);
    for (const parameter of this.#syntax.parameters) this.#default(parameter);
    this.#block(this.#syntax.body);
    if (this.#syntax.form === "function" && !this.#alwaysEnds(this.#syntax.body))
      this.#diagnostics.error(missingReturn(this.#definition));
  }

  /** Whether every way through a block comes to a return or to `fail()`. */
  #alwaysEnds({ statements }: Ast.Block): boolean {
    return statements.some((node) => {
      if (node.kind === "call") return this.#bindings.functions.get(node) === FUNCTIONS.get("fail");
      if (node.kind !== "if") return node.kind === "return";
      const hasElse = node.branches.at(-1)?.condition === undefined;
      return hasElse && node.branches.every(({ body }) => this.#alwaysEnds(body));
    });
  }

  /** Reports a name that is unresolved. */
  #name(binding: unknown): void {
    if (binding instanceof Unresolved) this.#diagnostics.error(binding.error());
  }

  #scope(scope: Scope): void {
    for (const error of errorsInScope(scope, this.#bindings)) this.#diagnostics.error(error);
  }

  #default({ name, type, defaultValue }: Ast.ParameterNode): void {
    if (defaultValue !== undefined) this.#expression(defaultValue);
    if (type === undefined || defaultValue?.kind !== "literal") return;
    const { value } = defaultValue;
    if (value === null || conforms(value, type, this.#budget, defaultValue)) return;
    this.#diagnostics.error(
      typeViolation(`The default of $${name.text}`, value, type, this.#budget, defaultValue),
    );
  }

  #block({ statements }: Ast.Block): void {
    for (const statement of statements) if (!this.#diagnostics.full) this.#statement(statement);
  }

  #statement(node: Ast.Statement): void {
    switch (node.kind) {
      case "declaration":
        return this.#declaration(node);
      case "assignment":
      case "return":
        return this.#expression(node.value);
      case "call":
        return this.#expression(node);
      case "for":
        this.#loopHead(node);
        return this.#block(node.body);
      case "include":
        if (isDefine(this.#syntax)) this.#diagnostics.error(classInDefine(node));
        for (const names of node.classes) this.#expression(names);
        for (const names of node.classes) this.#classes(names);
        return;
      case "if":
        for (const { condition, body } of node.branches) {
          if (condition !== undefined) this.#expression(condition);
          this.#block(body);
        }
    }
  }

  #loopHead(node: Ast.Loop): void {
    this.#expression(node.collection);
    this.#scope(this.#bindings.loops.of(node));
  }

  #classes(names: Ast.Expression): void {
    for (const { span } of stringLiteralsIn(names)) this.#name(this.#bindings.classes.of(span));
  }

  #declaration(node: Ast.DeclarationNode): void {
    const declared = this.#bindings.declarations.of(node);
    this.#name(declared);
    if (declared === "class") {
      if (isDefine(this.#syntax)) this.#diagnostics.error(classInDefine(headOf(node)));
      this.#classes(node.title);
    }
    for (const definition of this.#bindings.definitionsDeclaredBy(node)) this.#arguments(node, definition);
    const repeated = repeatedArgument(node.arguments);
    if (repeated !== undefined) this.#diagnostics.error(repeated);
    this.#expression(node.title);
    for (const argument of node.arguments) {
      this.#expression(argument.value);
      if (argument.relationship !== undefined) this.#targets(argument, argument.value);
    }
  }

  #arguments(node: Ast.DeclarationNode, definition: Definition): void {
    const named = node.arguments.filter((argument) => !isSpread(argument));
    const filled = named.map((argument) => {
      const value = argument.value.kind === "literal" ? argument.value.value : null;
      return this.#diagnostics.attempt(
        () =>
          isBuiltInArgument(definition, argument, value) ||
          parameterFor(definition, argument, value, this.#budget),
      );
    });
    // A misspelt argument is most likely the missing one, and a class may get its arguments from the node.
    if (filled.includes(undefined) || definition.type === CLASS_TYPE) return;
    // Only evaluation can tell which keys a map has.
    if (named.length < node.arguments.length) return;
    const missing = definition.required.find((parameter) => !filled.includes(parameter));
    if (missing !== undefined) this.#diagnostics.error(missingArgument(definition, missing, headOf(node)));
  }

  /** Reports the literal targets of a relationship that no node can declare. */
  #targets(argument: Ast.Argument, value: Ast.Expression): void {
    if (value.kind === "array") for (const item of value.items) this.#targets(argument, item);
    if (value.kind === "literal" && value.value !== null)
      this.#diagnostics.error(notAReference(value.value, argument));
    if (value.kind !== "reference" || argument.relationship === "after") return;
    const type = this.#bindings.references.of(value);
    if (type instanceof Unresolved) return;
    if (type === CLASS_TYPE) return value.names.forEach((names) => this.#classes(names));
    const { titles } = this.#policy.binder;
    for (const { text } of value.names.flatMap(stringLiteralsIn)) {
      if (titles.has(type, text)) continue;
      this.#diagnostics.error(undeclared(new Reference(type, text), titles.literalNames(type), argument));
    }
  }

  #expression(node: Ast.Expression): void {
    if (node.kind === "variable") this.#name(this.#bindings.variables.of(node));
    if (node.kind === "reference") this.#name(this.#bindings.references.of(node));
    if (node.kind === "call") this.#call(node);
    if (node.kind === "comprehension") this.#loopHead(node);
    // A comprehension's first child is its collection, which is part of its head.
    for (const child of childrenOf(node).slice(node.kind === "comprehension" ? 1 : 0))
      if (!this.#diagnostics.full) this.#expression(child);
  }

  #ownCall(node: Ast.CallNode, definition: Definition): void {
    const error = arityError(node, arityOf(definition));
    if (error !== undefined) return this.#diagnostics.error(error);
    for (const [index, argument] of node.arguments.entries()) {
      if (argument.kind === "literal")
        this.#diagnostics.attempt(() =>
          fillsParameter(definition, node, index, argument.value, this.#budget),
        );
    }
  }

  #call(node: Ast.CallNode): void {
    const own = this.#bindings.ownFunctions.get(node);
    if (own !== undefined) return this.#ownCall(node, own);
    const found = this.#bindings.functions.of(node);
    if (found instanceof Unresolved) return this.#name(found);
    const error = arityError(node, found);
    if (error !== undefined) return this.#diagnostics.error(error);
    const { engines } = this.#policy;
    const files = this.#policy.files.seenFrom(node);
    this.#diagnostics.attempt(() => found.check?.(node, engines, { files }));
    const { parses } = found;
    if (parses !== undefined) this.#diagnostics.attempt(() => this.#file(node, parses));
  }

  #file({ arguments: [argument] }: Ast.CallNode, format: FileFormat): void {
    const path = constantText(argument);
    if (argument === undefined || path === undefined) return;
    const { engines } = this.#policy;
    const files = this.#policy.files.seenFrom(argument);
    for (const warning of format.check(files.text(path, argument), engines, files))
      this.#diagnostics.add(diagnosticOf(warning, "warning"));
  }
}
