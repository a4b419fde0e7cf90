import { outcomeOf } from "../diagnostics/error.ts";
import { locationOf } from "../diagnostics/span.ts";
import type { Expression } from "../parser/ast.ts";
import { readsIn } from "../parser/walk.ts";
import { layoutOf, oneLine } from "../printer/layout.ts";
import { printValue } from "../printer/values.ts";
import { ExpressionCompiler } from "../resolver/compiler/expressions.ts";
import { type Declaration, nameOf } from "../resolver/declaration.ts";
import type { Value } from "../resolver/values/value.ts";
import type { ValueOrigin, Origins, ScopedFrame } from "./origins.ts";
import { HIDDEN_VALUE, type SensitiveValues } from "./sensitive.ts";

/** Where a value came from, and what it was made of. */
export interface Provenance extends Pick<ValueOrigin, "of"> {
  /** An argument, a variable or a path such as `$facts.os.id`. */
  readonly name: string;
  /** In manifest syntax, cut short if it is long. */
  readonly value: string;
  readonly source: ValueOrigin["source"] | "facts" | "node";
  readonly place?: string;
  /** The expression that gave it, unless that is just the value. */
  readonly expression?: string;
  readonly from: readonly Provenance[];
}

const MAX_TEXT_LENGTH = 160;
const MAX_VALUES = 500;

/** Follows values back from origin to origin. */
export class Tracer {
  readonly #origins: Origins;
  readonly #sensitive: SensitiveValues;
  #traced = 0;

  constructor(origins: Origins, sensitive: SensitiveValues) {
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

  /** A variable, or a path into one. Nothing, if the evaluation never needed it and it cannot be worked out. */
  read(variable: string, path: Expression, around: ScopedFrame): Provenance | undefined {
    if (++this.#traced > MAX_VALUES) return undefined;
    const { scope, frame } = around;
    const name = oneLine(layoutOf(path)).replace(/^\$?/, "$");
    const traced = outcomeOf((): Provenance | undefined => {
      const value = new ExpressionCompiler(scope, frame.evaluation.definitions).compile(path, true)(frame);
      if (variable === "facts" || variable === "node")
        return { name, value: printValue(value, { maxLength: MAX_TEXT_LENGTH }), source: variable, from: [] };
      const origin = this.#origins.variable(variable, path, around);
      return origin && this.#follow(name, value, origin);
    });
    return traced.ok ? traced.value : undefined;
  }

  #follow(name: string, value: Value, origin: ValueOrigin): Provenance {
    const { source, of, span, expression, around } = origin;
    const hidden = value !== null && this.#sensitive.hides(origin);
    const shown = hidden ? HIDDEN_VALUE : printValue(value, { maxLength: MAX_TEXT_LENGTH });
    const given = {
      name,
      value: shown,
      source,
      of,
      place: source === "normal" ? undefined : locationOf(span),
    };
    if (hidden || expression === undefined || around === undefined) return { ...given, from: [] };
    const text = oneLine(layoutOf(expression));
    const written = text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH)}…` : text;
    const informative = expression.kind !== "literal" && written !== shown;
    return { ...given, expression: informative ? written : undefined, from: this.#parts(expression, around) };
  }

  #parts(expression: Expression, around: ScopedFrame): Provenance[] {
    const reads = new Map(
      readsIn(expression).map((read) => [oneLine(layoutOf(read.path)).replace("$", ""), read]),
    );
    return [...reads.values()].flatMap(({ name, path }) => this.read(name, path, around) ?? []);
  }
}
