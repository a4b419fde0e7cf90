import type * as Ast from "../../parser/ast.ts";
import { leadingWord } from "../../parser/ast.ts";
import { childrenOf, stringLiteralsIn } from "../../parser/walk.ts";
import { NODE_VARIABLES } from "../functions/node-variables.ts";
import { findFunction, unknownFunction } from "../functions/table.ts";
import { Bindings, type ConstantUse, Unresolved } from "./bindings.ts";
import { CLASS_TYPE } from "./definition.ts";
import type { Definitions } from "./definitions.ts";
import { Scope } from "./scope.ts";
import { conflictOf, undefinedVariable } from "./variable-errors.ts";

/** Resolves every name in a definition, in every branch. It never fails: a bad name is bound to `Unresolved`. */
export function bindDefinition(syntax: Ast.DefinitionNode, definitions: Definitions): Bindings {
  const bindings = new Bindings(Scope.ofDefinition(syntax));
  const binder = new ScopeBinder(bindings.scope, bindings, definitions);
  for (const { defaultValue } of syntax.parameters)
    if (defaultValue !== undefined) binder.expression(defaultValue);
  binder.block(syntax.body);
  return bindings;
}

/** Binds the names that are used in one scope. */
class ScopeBinder {
  readonly #scope: Scope;
  readonly #bindings: Bindings;
  readonly #definitions: Definitions;

  constructor(scope: Scope, bindings: Bindings, definitions: Definitions) {
    this.#scope = scope;
    this.#bindings = bindings;
    this.#definitions = definitions;
    for (const variable of scope.variables.values()) {
      for (const { name } of variable.sources)
        bindings.sources.set(name, { variable, conflict: conflictOf(name, variable) });
    }
  }

  block({ statements }: Ast.Block): void {
    for (const statement of statements) this.#statement(statement);
  }

  expression(node: Ast.Expression): void {
    if (node.kind === "literal") return;
    if (node.kind === "variable") return this.#variable(node);
    if (node.kind === "comprehension") return this.#comprehension(node);
    if (node.kind === "call") this.#function(node);
    if (node.kind === "reference") this.#reference(node);
    for (const child of childrenOf(node)) this.expression(child);
  }

  #statement(node: Ast.Statement): void {
    switch (node.kind) {
      case "declaration":
        return this.#declaration(node);
      case "assignment":
      case "return":
        return this.expression(node.value);
      case "call":
        return this.expression(node);
      case "for":
        return this.#enterLoop(node, node.body).block(node.body);
      case "include":
        for (const names of node.classes) {
          this.#classes(names);
          this.expression(names);
        }
        return;
      case "if":
        for (const { condition, body } of node.branches) {
          if (condition !== undefined) this.expression(condition);
          this.block(body);
        }
    }
  }

  #comprehension(node: Ast.ComprehensionNode): void {
    const inner = this.#enterLoop(node, undefined);
    if (node.condition !== undefined) inner.expression(node.condition);
    if (node.entryKey !== undefined) inner.expression(node.entryKey);
    inner.expression(node.value);
  }

  /** Binds the collection, which does not see the loop's variables, and returns a binder for the inside. */
  #enterLoop(loop: Ast.Loop, body: Ast.Block | undefined): ScopeBinder {
    this.expression(loop.collection);
    const scope = Scope.ofLoop(loop, body, this.#scope);
    this.#bindings.loops.set(loop, scope);
    return new ScopeBinder(scope, this.#bindings, this.#definitions);
  }

  #variable(node: Ast.VariableNode): void {
    const found = NODE_VARIABLES.get(node.name) ?? this.#scope.find(node.name);
    this.#bindings.variables.set(node, found ?? this.#constant(node));
  }

  #constant(node: Ast.VariableNode): ConstantUse | Unresolved {
    const definition = this.#definitions.findConstant(node);
    if (definition === undefined)
      return new Unresolved(() => undefinedVariable(node, this.#scope, this.#definitions.constantNames));
    this.#bindings.constants.set(node, definition);
    return { kind: "constant", definition };
  }

  #function(node: Ast.CallNode): void {
    const definitions = this.#definitions;
    const own = definitions.findOwnFunction(node);
    if (own !== undefined) return void this.#bindings.ownFunctions.set(node, own);
    const { edition } = definitions;
    this.#bindings.functions.set(
      node,
      findFunction(node, edition) ??
        new Unresolved(() => unknownFunction(node, edition, definitions.functionNames)),
    );
  }

  #declaration(node: Ast.DeclarationNode): void {
    const found = node.type === "class" ? "class" : this.#definitions.findDefine(node.type, node.file);
    this.#bindings.declarations.set(node, found ?? this.#unknownType(node));
    if (found === "class") this.#classes(node.title);
    this.expression(node.title);
    node.arguments.forEach(({ value }) => this.expression(value));
  }

  #reference(node: Ast.ReferenceNode): void {
    const type = this.#definitions.findType(node.type, node.file);
    this.#bindings.references.set(node, type ?? this.#unknownType(node));
    if (type === CLASS_TYPE) for (const names of node.names) this.#classes(names);
  }

  #classes(names: Ast.Expression): void {
    const definitions = this.#definitions;
    for (const { text, span } of stringLiteralsIn(names)) {
      const found = definitions.findClass(text);
      this.#bindings.classes.set(span, found ?? new Unresolved(() => definitions.unknownClass(text, span)));
    }
  }

  #unknownType(node: Ast.DeclarationNode | Ast.ReferenceNode): Unresolved {
    return new Unresolved(() => this.#definitions.unknownType(node.type, leadingWord(node, node.type)));
  }
}
