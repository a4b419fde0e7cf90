import type { DiagnosticList } from "../diagnostics/list.ts";
import type * as Ast from "../parser/ast.ts";
import { constantText, headOf, leadingWord } from "../parser/ast.ts";
import { childrenOf } from "../parser/walk.ts";
import { classInDefine } from "../resolver/compiler/statements.ts";
import { GIVEN, Scope } from "../resolver/compiler/scope.ts";
import { checkProbe } from "../resolver/functions/probe.ts";
import { functionFor } from "../resolver/functions/table.ts";
import type { CompiledPolicy } from "../resolver/policy/compiled-policy.ts";
import { CLASS_TYPE, type Definition, isDefine } from "../resolver/policy/definition.ts";
import { missingArgument, parameterFor, repeatedArgument } from "../resolver/policy/signature.ts";
import { notAReference, undeclared } from "../resolver/evaluator/relationships.ts";
import { Budget } from "../resolver/values/budget.ts";
import { conforms, typeViolation } from "../resolver/values/types.ts";
import { Reference } from "../resolver/values/value.ts";
import type { Declarable } from "./declarable.ts";
import { checkVariables } from "./variables.ts";

/** Finds the mistakes that show in a definition's text, in every branch and without running it. */
export class Checker {
  readonly #policy: CompiledPolicy;
  readonly #declarable: Declarable;
  readonly #diagnostics: DiagnosticList;
  readonly #budget = new Budget();

  constructor(policy: CompiledPolicy, declarable: Declarable, diagnostics: DiagnosticList) {
    this.#policy = policy;
    this.#declarable = declarable;
    this.#diagnostics = diagnostics;
  }

  read({ node }: Definition): void {
    const scope = Scope.of(node);
    checkVariables(scope, this.#diagnostics);
    for (const parameter of node.parameters) this.#default(parameter, scope);
    this.#block(node.body, scope, isDefine(node));
  }

  #default({ name, type, defaultValue }: Ast.ParameterNode, scope: Scope): void {
    if (defaultValue !== undefined) this.#expression(defaultValue, scope);
    if (type === undefined || defaultValue?.kind !== "literal" || defaultValue.value === null) return;
    if (conforms(defaultValue.value, type, this.#budget, defaultValue)) return;
    this.#diagnostics.error(
      typeViolation(`The default of $${name.text}`, defaultValue.value, type, this.#budget, defaultValue),
    );
  }

  #block({ statements }: Ast.Block, scope: Scope, inDefine: boolean): void {
    for (const statement of statements) {
      if (this.#diagnostics.full) return;
      if (inDefine && statement.kind === "include") this.#diagnostics.error(classInDefine(statement));
      if (inDefine && statement.kind === "declaration" && statement.type === "class") {
        this.#diagnostics.error(classInDefine(headOf(statement)));
      }
      this.#statement(statement, scope, inDefine);
    }
  }

  #statement(node: Ast.Statement, scope: Scope, inDefine: boolean): void {
    switch (node.kind) {
      case "declaration":
        return this.#declaration(node, scope);
      case "assignment":
        return this.#expression(node.value, scope);
      case "call":
        return this.#expression(node, scope);
      case "for":
        return this.#block(node.body, this.#loop(node, scope, node.body), inDefine);
      case "include":
        for (const list of node.classes) this.#expression(list, scope);
        return void node.classes.flatMap((list) => this.#classesIn(list));
      case "if":
        for (const { condition, body } of node.branches) {
          if (condition !== undefined) this.#expression(condition, scope);
          this.#block(body, scope, inDefine);
        }
    }
  }

  #loop(node: Ast.Iteration, outer: Scope, body?: Ast.Block): Scope {
    this.#expression(node.collection, outer);
    const scope = outer.within(node, body);
    checkVariables(scope, this.#diagnostics);
    return scope;
  }

  #classesIn(list: Ast.Expression): Definition[] {
    return literalsIn(list).flatMap(
      ({ text, span }) =>
        this.#diagnostics.attempt(() => this.#policy.definitions.classNamed(text, span)) ?? [],
    );
  }

  #declaration(node: Ast.DeclarationNode, scope: Scope): void {
    const { definitions } = this.#policy;
    const define = definitions.find(node.type, node.file);
    if (node.type === "class") for (const found of this.#classesIn(node.title)) this.#arguments(node, found);
    else if (define !== undefined) this.#arguments(node, define);
    else this.#diagnostics.error(definitions.unknownType(node.type, leadingWord(node, node.type)));
    const repeated = repeatedArgument(node.arguments);
    if (repeated !== undefined) this.#diagnostics.error(repeated);
    this.#expression(node.title, scope);
    for (const argument of node.arguments) {
      this.#expression(argument.value, scope);
      if (argument.relationship !== undefined) this.#targets(argument, argument.value);
    }
  }

  #arguments(node: Ast.DeclarationNode, definition: Definition): void {
    const own = node.arguments.filter(({ relationship }) => relationship === undefined);
    const filled = own.map((argument) => {
      const value = argument.value.kind === "literal" ? argument.value.value : null;
      return this.#diagnostics.attempt(() => parameterFor(definition, argument, value, this.#budget));
    });
    // A misspelt argument is most likely the missing one, and a class may get its own from the node.
    if (filled.includes(undefined) || definition.type === CLASS_TYPE) return;
    const missing = definition.required.find((parameter) => !filled.includes(parameter));
    if (missing !== undefined) this.#diagnostics.error(missingArgument(definition, missing, headOf(node)));
  }

  #targets(argument: Ast.Argument, value: Ast.Expression): void {
    if (value.kind === "array") for (const item of value.items) this.#targets(argument, item);
    if (value.kind === "literal" && value.value !== null)
      this.#diagnostics.error(notAReference(value.value, argument));
    if (value.kind !== "reference" || argument.key === "after") return;
    const type = this.#policy.definitions.identify(value.type, value.file);
    if (type === CLASS_TYPE) for (const name of value.names) this.#classesIn(name);
    if (type === undefined || type === CLASS_TYPE) return;
    for (const { text } of value.names.flatMap(literalsIn)) {
      if (this.#declarable.includes(type, text)) continue;
      this.#diagnostics.error(undeclared(new Reference(type, text), this.#declarable.names(type), argument));
    }
  }

  #expression(node: Ast.Expression, scope: Scope): void {
    const { definitions } = this.#policy;
    if (node.kind === "variable" && !GIVEN.includes(node.name) && scope.find(node.name) === undefined) {
      this.#diagnostics.error(scope.undefinedVariable(node.name, node));
    } else if (node.kind === "reference" && definitions.identify(node.type, node.file) === undefined) {
      this.#diagnostics.error(definitions.unknownType(node.type, leadingWord(node, node.type)));
    } else if (node.kind === "call") this.#diagnostics.attempt(() => this.#call(node));
    const [inner, skipped] = node.kind === "comprehension" ? [this.#loop(node, scope), 1] : [scope, 0];
    for (const child of childrenOf(node).slice(skipped))
      if (!this.#diagnostics.full) this.#expression(child, inner);
  }

  #call(node: Ast.CallNode): void {
    const found = functionFor(node);
    if (typeof found !== "function") throw found.error();
    const [kind, , expected] = node.arguments;
    if (node.name === "probe" && kind?.kind === "literal") {
      checkProbe(
        node,
        String(kind.value),
        expected?.kind === "map" ? expected.entries.flatMap(({ key }) => constantText(key) ?? []) : [],
      );
    }
    const { resources } = this.#policy;
    const isPattern = node.name === "match" || node.name === "capture";
    const span = node.arguments[isPattern ? 1 : 0];
    const text = constantText(span);
    if (span === undefined || text === undefined || node.file.library) return;
    if (isPattern) resources.engine("re2").capture("", text, { budget: new Budget(), span });
    if (node.name === "source") resources.bytes(text, span);
    if (node.name === "data") resources.engine("yaml").read(resources.text(text, span));
    if (node.name === "template") resources.engine("liquid").parse(resources.text(text, span));
  }
}

/** The strings that an expression spells out, alone or in an array. */
function literalsIn(span: Ast.Expression): { text: string; span: Ast.Expression }[] {
  if (span.kind === "array") return span.items.flatMap(literalsIn);
  const text = constantText(span);
  return text === undefined ? [] : [{ text, span }];
}
