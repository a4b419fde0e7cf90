import type { DiagnosticError } from "../../diagnostics/error.ts";
import type {
  CallNode,
  DeclarationNode,
  Expression,
  Loop,
  Name,
  ReferenceNode,
  VariableNode,
} from "../../parser/ast.ts";
import { childrenOf, stringLiteralsIn } from "../../parser/walk.ts";
import type { FunctionDescriptor } from "../functions/descriptor.ts";
import type { NodeVariable } from "../functions/node-variables.ts";
import type { TypeIdentity } from "../values/value.ts";
import type { Definition } from "./definition.ts";
import type { Scope, Variable, VariableUse } from "./scope.ts";

/**
 * What a name is bound to if it names nothing. The checker reports the error at once, and the compiler throws it
 * only on the nodes that reach the name. It is built on demand, because finding a suggestion is slow.
 */
export class Unresolved {
  readonly error: () => DiagnosticError;

  constructor(error: () => DiagnosticError) {
    this.error = error;
  }
}

/** A name that gives a variable its value: a parameter, a loop's variable, or the left of an assignment. */
export interface SourceBinding {
  readonly variable: Variable;
  /** The error of reaching it, if the name is reserved or the variable always has a value already. */
  readonly conflict: (() => DiagnosticError) | undefined;
}

export interface ConstantUse {
  readonly kind: "constant";
  readonly definition: Definition;
}

/** A read of a variable, with the constant keys that follow it, as in `$facts.os.id`. */
export interface VariableRead {
  readonly root: VariableNode;
  readonly path: Expression;
  /** How many of the expression's own comprehensions it is inside. The distance of its binding counts them too. */
  readonly depth: number;
}

/** What each name in one definition refers to, by the syntax that holds the name. */
export class Bindings {
  readonly scope: Scope;
  readonly loops = new BindingTable<Loop, Scope>();
  readonly sources = new BindingTable<Name, SourceBinding>();
  readonly variables = new BindingTable<
    VariableNode,
    VariableUse | NodeVariable | ConstantUse | Unresolved
  >();
  /** Every call that is not in `ownFunctions`. */
  readonly functions = new BindingTable<CallNode, FunctionDescriptor | Unresolved>();
  /** The calls of functions that the policy defines. */
  readonly ownFunctions = new Map<CallNode, Definition>();
  /** The reads of constants. They are in `variables` too. */
  readonly constants = new Map<VariableNode, Definition>();
  /** The define or exec whose parameters a declaration's arguments name. For a class, see `classes`. */
  readonly declarations = new BindingTable<DeclarationNode, Definition | "class" | Unresolved>();
  /** The type of a reference. `Binder.titles` has the declarations that its names may refer to. */
  readonly references = new BindingTable<ReferenceNode, TypeIdentity | Unresolved>();
  /** The string literals that name a class. A computed name is looked up in `Definitions` when it is evaluated. */
  readonly classes = new BindingTable<Expression, Definition | Unresolved>();

  constructor(scope: Scope) {
    this.scope = scope;
  }

  /** The define or exec that a statement declares, or the classes that its title spells out. */
  definitionsDeclaredBy(node: DeclarationNode): Definition[] {
    const declared = this.declarations.of(node);
    const found =
      declared === "class"
        ? stringLiteralsIn(node.title).map(({ span }) => this.classes.of(span))
        : [declared];
    return found.flatMap((definition) => (definition instanceof Unresolved ? [] : [definition]));
  }

  /** A use of a parameter from the top of the body. */
  useOfParameter(name: Name): VariableUse {
    return { kind: "variable", variable: this.sources.of(name).variable, distance: 0 };
  }

  /** The reads in an expression, in source order, except those of its own comprehensions' variables. */
  readsIn(expression: Expression): VariableRead[] {
    return allReadsIn(expression, 0).filter(({ root }) => {
      const binding = this.variables.of(root);
      if (binding instanceof Unresolved || binding.kind !== "variable") return true;
      const { start } = binding.variable.sources[0].name;
      return start < expression.start || start >= expression.end;
    });
  }
}

class BindingTable<Syntax, Binding> extends Map<Syntax, Binding> {
  /** The binder binds all syntax of its kind, so a miss is a bug. */
  of(syntax: Syntax): Binding {
    const binding = this.get(syntax);
    if (binding === undefined) throw new Error("This syntax is not part of the definition that was bound.");
    return binding;
  }
}

function allReadsIn(path: Expression, depth: number): VariableRead[] {
  let root = path;
  while (root.kind === "access" && root.key.kind === "literal") root = root.target;
  if (root.kind === "variable") return [{ root, path, depth }];
  return childrenOf(path).flatMap((child) =>
    allReadsIn(child, path.kind === "comprehension" && child !== path.collection ? depth + 1 : depth),
  );
}
