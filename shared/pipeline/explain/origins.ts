import { ownValue } from "../../protocol/json.ts";
import type { Span } from "../diagnostics/span.ts";
import { type Expression, valueOfConstant } from "../parser/ast.ts";
import type { VariableRead } from "../resolver/binder/bindings.ts";
import type { Definition } from "../resolver/binder/definition.ts";
import type { VariableSource, VariableUse } from "../resolver/binder/scope.ts";
import type { CompiledVariables, Frame } from "../resolver/compiler/frame.ts";
import { activeSource, outerFrame } from "../resolver/compiler/variables.ts";
import { type Declaration, isClass, referenceTo } from "../resolver/declaration.ts";
import type { Value } from "../resolver/values/value.ts";
import type { CallTrace, TracedCall } from "./calls.ts";
import type { FoundEntry } from "./data.ts";

/** A frame, with what it takes to read its variables. */
export interface TracedFrame {
  readonly variables: CompiledVariables;
  readonly frame: Frame;
}

/** The frames of an evaluation: around each declaration's statement, and inside its body. */
export interface Trace {
  readonly around: Map<Declaration, TracedFrame>;
  readonly inside: Map<Declaration, TracedFrame>;
  readonly calls: CallTrace;
}

/** Where a value was given, one step back from where it is used. */
export interface ValueOrigin {
  readonly source:
    | "argument"
    | "title"
    | "default"
    | "normal"
    | "data"
    | "assignment"
    | "loop"
    | "constant"
    | "return";
  /** The declaration or function that an argument or title was given to, or the key of a `normal` attribute or of the data. */
  readonly of?: string;
  readonly span: Span;
  readonly expression: Expression | undefined;
  /** For an argument that was passed in a map, the expression of that map. */
  readonly map?: Expression | undefined;
  /** The frame in which the expression was evaluated. */
  readonly around: TracedFrame | undefined;
  readonly data?: FoundEntry;
}

/** The frame to resolve a read from. The frames of comprehensions are gone, so empty ones stand in for them. */
export function frameOfRead({ depth }: VariableRead, { variables, frame: around }: TracedFrame): TracedFrame {
  let frame = around;
  for (let level = 0; level < depth; level++) frame = { ...frame, slots: [], outer: frame };
  return { variables, frame };
}

/** Finds the origins of values in a trace. */
export class Origins {
  readonly #trace: Trace;

  constructor(trace: Trace) {
    this.#trace = trace;
  }

  /** The origin and value of an argument, if it was passed. */
  argument(declaration: Declaration, key: string): (ValueOrigin & { readonly value: Value }) | undefined {
    const index = declaration.site?.arguments.findIndex((argument) => argument.key === key) ?? -1;
    const argument = declaration.site?.arguments[index];
    const value = declaration.values[index] ?? null;
    if (argument === undefined || value === null) return undefined;
    return {
      source: "argument",
      span: argument,
      expression: argument.value,
      map: argument.map,
      value,
      ...this.#at(declaration),
    };
  }

  title(declaration: Declaration): ValueOrigin | undefined {
    const title = declaration.site?.title;
    return title && { source: "title", span: title, expression: title, ...this.#at(declaration) };
  }

  get calls(): CallTrace {
    return this.#trace.calls;
  }

  /** It has no frame if nothing has read the constant. */
  constant(definition: Definition): ValueOrigin {
    const { syntax } = definition;
    const around = this.calls.ofConstant(definition);
    return { source: "constant", span: syntax.names[0], expression: valueOfConstant(syntax), around };
  }

  /** The origin and value of a call's result. */
  result({
    variables,
    frame: { returned },
  }: TracedCall): (ValueOrigin & { readonly value: Value }) | undefined {
    if (returned === undefined) return undefined;
    const { value, statement, frame } = returned;
    return {
      source: "return",
      span: statement,
      expression: statement.value,
      around: { variables, frame },
      value,
    };
  }

  /** The origin of a call's argument, if there is one at that index. */
  passedTo({ definition, caller }: TracedCall, index: number): ValueOrigin | undefined {
    const expression = caller?.site.syntax.arguments[index];
    if (caller === undefined || expression === undefined) return undefined;
    const around = { variables: caller.site.variables, frame: caller.frame };
    return { source: "argument", of: `${definition.name}()`, span: expression, expression, around };
  }

  /** Throws a diagnostic if the variable is assigned only in branches that were not taken. */
  variable({ variable, distance }: VariableUse, use: Span, at: TracedFrame): ValueOrigin | undefined {
    const { variables } = at;
    const frame = outerFrame(at.frame, distance);
    const source = activeSource(variables, variable, frame, use);
    const { kind, name: span, expression } = source;
    switch (kind) {
      case "assignment":
        return { source: kind, span, expression, around: { variables, frame } };
      case "parameter": {
        const call = this.calls.withFrame(frame);
        if (call === undefined) return this.#parameter(source, { variables, frame });
        const passed = call.caller?.passed[variable.slot] ? this.passedTo(call, variable.slot) : undefined;
        return passed ?? { source: "default", span, expression, around: call };
      }
      case "loop": {
        const around = { variables, frame: outerFrame(frame, 1) };
        return { source: kind, span, expression: variable.scope.loop?.collection, around };
      }
    }
  }

  #parameter({ name, expression }: VariableSource, around: TracedFrame): ValueOrigin | undefined {
    const { owner, evaluation } = around.frame;
    if (owner === undefined) return undefined;
    const { definition } = owner;
    const passed = definition.title?.name === name ? this.title(owner) : this.argument(owner, name.text);
    if (passed !== undefined) return passed;
    if (!isClass(owner)) return { source: "default", span: name, expression, around };
    const { configuration, data } = evaluation.inputsFor({ owner, item: undefined });
    const keys = [definition.name, name.text];
    const given = { span: name, expression: undefined, around };
    if ((ownValue(configuration.classSettings(definition.name) ?? {}, name.text) ?? null) !== null)
      return { ...given, source: "normal", of: `normal.${keys.join(".")}` };
    const entry = data.find(keys, name);
    if (entry === undefined || entry.value === null)
      return { source: "default", span: name, expression, around };
    return { ...given, source: "data", data: { keys, entry } };
  }

  #at(declaration: Declaration): Pick<ValueOrigin, "of" | "around"> {
    return { of: referenceTo(declaration), around: this.#trace.around.get(declaration) };
  }
}
