import type { Span } from "../diagnostics/span.ts";
import type { Expression } from "../parser/ast.ts";
import type { Frame } from "../resolver/compiler/frame.ts";
import type { Scope, VariableSource } from "../resolver/compiler/scope.ts";
import { type Declaration, isClass, referenceTo } from "../resolver/declaration.ts";
import type { Value } from "../resolver/values/value.ts";

/** The variables that an expression sees. */
export interface ScopedFrame {
  readonly scope: Scope<Frame>;
  readonly frame: Frame;
}

/** The frames that an evaluation left: around each declaration's statement, and inside its body. */
export interface Trace {
  readonly around: Map<Declaration, ScopedFrame>;
  readonly inside: Map<Declaration, ScopedFrame>;
}

/** Where a value was given, one step back from where it is used. */
export interface ValueOrigin {
  readonly source: "argument" | "title" | "default" | "normal" | "assignment" | "loop";
  /** The declaration that an argument or title was given to, or the path of a `normal` attribute. */
  readonly of?: string;
  readonly span: Span;
  readonly expression: Expression | undefined;
  readonly around: ScopedFrame | undefined;
}

/** Finds origins in the frames that an evaluation left. */
export class Origins {
  readonly #trace: Trace;

  constructor(trace: Trace) {
    this.#trace = trace;
  }

  /** Of an argument that was passed, with its value. */
  argument(declaration: Declaration, key: string): (ValueOrigin & { readonly value: Value }) | undefined {
    const index = declaration.site?.arguments.findIndex((argument) => argument.key === key) ?? -1;
    const argument = declaration.site?.arguments[index];
    const value = declaration.values[index] ?? null;
    if (argument === undefined || value === null) return undefined;
    return {
      source: "argument",
      span: argument,
      expression: argument.value,
      value,
      ...this.#at(declaration),
    };
  }

  title(declaration: Declaration): ValueOrigin | undefined {
    const title = declaration.site?.title;
    return title && { source: "title", span: title, expression: title, ...this.#at(declaration) };
  }

  /** Throws a mistake if only a branch that was not taken assigns it. */
  variable(name: string, use: Span, surroundings: ScopedFrame): ValueOrigin | undefined {
    const { scope, frame } = surroundings;
    const outer = scope.outer && frame.outer && { scope: scope.outer, frame: frame.outer };
    const variable = scope.variables.get(name);
    if (variable === undefined) return outer && this.variable(name, use, outer);
    const source = scope.activeSource(variable, frame, use);
    const { name: span, expression } = source;
    if (source.assigned) return { source: "assignment", span, expression, around: surroundings };
    if (scope.loop === undefined) return this.#parameter(source, surroundings);
    return { source: "loop", span, expression: scope.loop.collection, around: outer };
  }

  #parameter({ name, expression }: VariableSource, around: ScopedFrame): ValueOrigin | undefined {
    const { owner, evaluation } = around.frame;
    if (owner === undefined) return undefined;
    const { definition } = owner;
    const given = definition.title?.name === name ? this.title(owner) : this.argument(owner, name.text);
    if (given !== undefined) return given;
    const settings = isClass(owner) ? evaluation.given.classSettings(definition.name) : undefined;
    if (settings === undefined || !Object.hasOwn(settings, name.text) || settings[name.text] === null)
      return { source: "default", span: name, expression, around };
    const of = `normal.${definition.name}.${name.text}`;
    return { source: "normal", of, span: name, expression: undefined, around };
  }

  #at(declaration: Declaration): Pick<ValueOrigin, "of" | "around"> {
    return { of: referenceTo(declaration), around: this.#trace.around.get(declaration) };
  }
}
