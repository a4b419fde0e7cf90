import { DiagnosticError } from "../diagnostics/error.ts";
import { locationOf } from "../diagnostics/span.ts";
import type { CallNode, Expression, Name } from "../parser/ast.ts";
import { childrenOf } from "../parser/walk.ts";
import { layoutOf, oneLine } from "../printer/layout.ts";
import { printValue } from "../printer/values.ts";
import { Unresolved, type VariableRead } from "../resolver/binder/bindings.ts";
import { BodyState } from "../resolver/compiler/body-state.ts";
import { ExpressionCompiler } from "../resolver/compiler/expressions.ts";
import { keyText } from "../resolver/data/entry.ts";
import { type Declaration, nameOf } from "../resolver/declaration.ts";
import { lookup } from "../resolver/functions/lookup.ts";
import { UnknownValue } from "../resolver/values/unknown.ts";
import type { Value } from "../resolver/values/value.ts";
import { type DataIndex, type FoundEntry, isInOneFile, partsOf } from "./data.ts";
import type { TracedCall } from "./calls.ts";
import { frameOfRead, type Origins, type TracedFrame, type ValueOrigin } from "./origins.ts";
import { HIDDEN_VALUE, type SensitiveValues } from "./sensitive.ts";

/** Where a value came from, and the values that it was computed from. */
export interface Provenance extends Pick<ValueOrigin, "of"> {
  /** An argument, a variable, a call or a path such as `$facts.os.id`. */
  readonly name: string;
  /** In manifest syntax, truncated if it is long. */
  readonly value: string;
  readonly source: ValueOrigin["source"] | "facts" | "node";
  readonly place?: string;
  /** The expression that computed it. None if that only spells the value out. */
  readonly expression?: string;
  readonly from: readonly Provenance[];
}

const MAX_TEXT_LENGTH = 160;
const MAX_VALUES = 500;
/** How many of the calls that one comprehension made are shown. */
const MAX_ITERATIONS = 3;
const MAX_DATA_PARTS = 100;

/** Builds the provenance of values by following their origins. */
export class Tracer {
  readonly #origins: Origins;
  readonly #sensitive: SensitiveValues;
  readonly #data: DataIndex;
  /** The calls on the way to the current value. A recursion is followed through each only once. */
  readonly #following = new Set<CallNode>();
  #traced = 0;

  constructor(origins: Origins, sensitive: SensitiveValues, data: DataIndex) {
    this.#data = data;
    this.#origins = origins;
    this.#sensitive = sensitive;
  }

  /** An argument of a declaration, if it was passed. */
  argument(declaration: Declaration, key: string): Provenance | undefined {
    const origin = this.#origins.argument(declaration, key);
    return origin && this.#follow(key, origin.value, origin);
  }

  title(declaration: Declaration): Provenance | undefined {
    const { names } = declaration;
    const origin = this.#origins.title(declaration);
    return origin && this.#follow("name", names.length === 1 ? nameOf(declaration) : names, origin);
  }

  /** A parameter, as the body of its declaration sees it. */
  parameter(name: Name, inside: TracedFrame): Provenance | undefined {
    // However much the values before it took, each parameter is listed.
    return unlessFailing(() => {
      const value = parameterIn(inside, name);
      const origin = this.#origins.variable(inside.variables.bindings.useOfParameter(name), name, inside);
      return origin && this.#follow(name.text, value, origin);
    });
  }

  #read({ root, path }: VariableRead, around: TracedFrame): Provenance | undefined {
    return this.#attempt(() => {
      const binding = around.variables.bindings.variables.of(root);
      if (binding instanceof Unresolved) return undefined;
      // A constant that nothing has read played no part, and evaluating it now might ask about other nodes.
      if (binding.kind === "constant" && !this.#origins.calls.ofConstant(binding.definition))
        return undefined;
      const name = oneLine(layoutOf(path)).replace(/^\$?/, "$");
      const value = compilerFor(around).compile(path, true)(around.frame);
      if (binding.kind !== "node") {
        const origin =
          binding.kind === "constant"
            ? this.#origins.constant(binding.definition)
            : this.#origins.variable(binding, path, around);
        if (origin === undefined) return undefined;
        const data = this.#sensitive.hides(origin) ? undefined : this.#dataAt(path, around);
        return data ? dataProvenance(name, data) : this.#follow(name, value, origin);
      }
      const source = binding.input === "facts" ? "facts" : "node";
      return { name, value: printValue(value, { maxLength: MAX_TEXT_LENGTH }), source, from: [] };
    });
  }

  /** The entry that an expression gives, if it is a lookup, or a member of what one gave, by whatever way. */
  #dataAt(node: Expression, around: TracedFrame): FoundEntry | undefined {
    const valueOf = (part: Expression): Value => compilerFor(around).compile(part, true)(around.frame);
    if (node.kind === "access") return this.#data.memberOf(valueOf(node.target), valueOf(node.key));
    const [key] = isLookup(node, around) ? node.arguments : [];
    return key ? this.#data.at(valueOf(key)) : this.#data.entryOf(valueOf(node));
  }

  /** One inside a comprehension may need the loop's variables, which are gone. */
  #lookups(node: Expression, around: TracedFrame): Provenance[] {
    if (node.kind === "comprehension") return this.#lookups(node.collection, around);
    if (node.kind === "call" && around.variables.bindings.ownFunctions.has(node)) return [];
    const isFromData = isLookup(node, around) || (node.kind === "access" && isLookup(rootOf(node), around));
    const found = isFromData ? this.#attempt(() => this.#dataAt(node, around)) : undefined;
    if (found !== undefined) return [dataProvenance(oneLine(layoutOf(node)), found)];
    return childrenOf(node).flatMap((child) => this.#lookups(child, around));
  }

  #attempt<T>(trace: () => T | undefined): T | undefined {
    return ++this.#traced > MAX_VALUES ? undefined : unlessFailing(trace);
  }

  #follow(name: string, value: Value, origin: ValueOrigin): Provenance {
    const { source, of, span, expression, around } = origin;
    const hidden = value !== null && this.#sensitive.hides(origin);
    if (origin.data && !hidden) return dataProvenance(name, origin.data);
    const shown = hidden ? HIDDEN_VALUE : printValue(value, { maxLength: MAX_TEXT_LENGTH });
    const base = {
      name,
      value: shown,
      source,
      of: origin.data ? keyText(origin.data.keys) : of,
      place: source === "normal" ? undefined : locationOf(origin.data?.entry.span ?? span),
    };
    if (hidden || expression === undefined || around === undefined) return { ...base, from: [] };
    const written = shortText(expression);
    const mayQuote = !this.#sensitive.hidesExpression(origin);
    const informative = expression.kind !== "literal" && written !== shown && mayQuote;
    const lookups = this.#sensitive.hidesResultOf(origin.map ?? expression)
      ? []
      : this.#lookups(expression, around);
    const from = [...lookups, ...this.#parts(expression, around, mayQuote)];
    return { ...base, expression: informative ? written : undefined, from };
  }

  #parts(expression: Expression, around: TracedFrame, mayQuote: boolean): Provenance[] {
    const calls = this.#origins.calls.madeBy(expression, around.frame);
    const isPassed = ({ root }: VariableRead): boolean =>
      [...calls.keys()].some(({ start, end }) => root.start >= start && root.end <= end);
    const reads = new Map(
      around.variables.bindings
        .readsIn(expression)
        .filter((read) => !isPassed(read))
        .map((read) => [oneLine(layoutOf(read.path)).replace("$", ""), read]),
    );
    return [
      ...[...calls].flatMap(([syntax, made]) =>
        made
          .slice(0, MAX_ITERATIONS)
          .flatMap(
            (call) => this.#call(mayQuote ? shortText(syntax) : `${syntax.name}(…)`, syntax, call) ?? [],
          ),
      ),
      ...[...reads.values()].flatMap((read) => this.#read(read, frameOfRead(read, around)) ?? []),
    ];
  }

  /** The arguments that its result is not made of follow, since they may have chosen the branch. */
  #call(name: string, syntax: CallNode, call: TracedCall): Provenance | undefined {
    const origin = this.#origins.result(call);
    if (origin === undefined) return undefined;
    if (this.#following.has(syntax))
      return this.#attempt(() => this.#follow(name, origin.value, { ...origin, expression: undefined }));
    this.#following.add(syntax);
    const provenance = this.#attempt(() => {
      const result = this.#follow(name, origin.value, origin);
      const others = call.definition.syntax.parameters.flatMap(({ name: parameter }, index) => {
        if (!call.caller?.passed[index] || this.#isShown(result, call, index)) return [];
        const traced = this.parameter(parameter, call);
        return traced === undefined ? [] : [{ ...traced, name: `$${parameter.text}` }];
      });
      return { ...result, from: [...result.from, ...others] };
    });
    this.#following.delete(syntax);
    return provenance;
  }

  #isShown({ source, place, from }: Provenance, call: TracedCall, index: number): boolean {
    const passed = this.#origins.passedTo(call, index);
    if (source === "argument" && passed !== undefined && place === locationOf(passed.span)) return true;
    return from.some((part) => this.#isShown(part, call, index));
  }
}

/** A value that the evaluation never needed may fail to evaluate now. It is then left out. */
function unlessFailing<T>(trace: () => T | undefined): T | undefined {
  try {
    return trace();
  } catch (error) {
    if (error instanceof DiagnosticError || error instanceof UnknownValue) return undefined;
    throw error;
  }
}

function shortText(expression: Expression): string {
  const text = oneLine(layoutOf(expression));
  return text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH)}…` : text;
}

/** The value of a parameter, in the body of its declaration. */
export function parameterIn(inside: TracedFrame, name: Name): Value {
  return compilerFor(inside).parameter(name)(inside.frame);
}

function dataProvenance(name: string, found: FoundEntry): Provenance {
  const whole = {
    name,
    value: printValue(found.entry.value, { maxLength: MAX_TEXT_LENGTH }),
    source: "data",
  } as const;
  const parts = partsOf(found, MAX_DATA_PARTS);
  const of = keyText(found.keys);
  if (isInOneFile(parts)) return { ...whole, of, place: locationOf(found.entry.span), from: [] };
  const from = parts.map(({ key, value, place }) => ({ ...whole, name: key, value, place, from: [] }));
  return { ...whole, of, from };
}

function isLookup(node: Expression, { variables }: TracedFrame): node is CallNode {
  return node.kind === "call" && variables.bindings.functions.get(node) === lookup;
}

function rootOf(node: Expression): Expression {
  return node.kind === "access" ? rootOf(node.target) : node;
}

function compilerFor({ variables }: TracedFrame): ExpressionCompiler {
  return new ExpressionCompiler(new BodyState(variables));
}
