import { outcomeOf } from "../diagnostics/mistake.ts";
import { locationOf } from "../diagnostics/span.ts";
import type { Expression } from "../parser/ast.ts";
import { readsIn } from "../parser/walk.ts";
import { layoutOf, oneLine } from "../printer/layout.ts";
import { printValue } from "../printer/values.ts";
import { ExpressionCompiler } from "../resolver/code/expressions.ts";
import { type Declaration, nameOf } from "../resolver/declaration.ts";
import type { Value } from "../resolver/values/value.ts";
import type { Origin, Origins, Surroundings } from "./origins.ts";
import { HIDDEN_VALUE, type Secrecy } from "./secrecy.ts";

/** Where a value came from, and what it was made of. */
export interface Provenance extends Pick<Origin, "of"> {
  /** An argument, a variable or a path such as `$facts.os.id`. */
  readonly name: string;
  /** In manifest syntax, cut short if it is long. */
  readonly value: string;
  readonly source: Origin["source"] | "facts" | "node";
  readonly place?: string;
  /** The expression that gave it, unless that is just the value. */
  readonly expression?: string;
  readonly from: readonly Provenance[];
}

const ROOM = 160;
const MOST_VALUES = 500;

/** Follows values back from origin to origin. */
export class Tracer {
  readonly #origins: Origins;
  readonly #secrecy: Secrecy;
  #traced = 0;

  constructor(origins: Origins, secrecy: Secrecy) {
    this.#origins = origins;
    this.#secrecy = secrecy;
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
  read(variable: string, path: Expression, around: Surroundings): Provenance | undefined {
    if (++this.#traced > MOST_VALUES) return undefined;
    const { scope, frame } = around;
    const name = oneLine(layoutOf(path)).replace(/^\$?/, "$");
    const traced = outcomeOf((): Provenance | undefined => {
      const value = new ExpressionCompiler(scope, frame.run.definitions).compile(path, true)(frame);
      if (variable === "facts" || variable === "node")
        return { name, value: printValue(value, { room: ROOM }), source: variable, from: [] };
      const origin = this.#origins.variable(variable, path, around);
      return origin && this.#follow(name, value, origin);
    });
    return traced.ok ? traced.value : undefined;
  }

  #follow(name: string, value: Value, origin: Origin): Provenance {
    const { source, of, span, expression, around } = origin;
    const hidden = value !== null && this.#secrecy.hides(origin);
    const shown = hidden ? HIDDEN_VALUE : printValue(value, { room: ROOM });
    const given = {
      name,
      value: shown,
      source,
      of,
      place: source === "normal" ? undefined : locationOf(span),
    };
    if (hidden || expression === undefined || around === undefined) return { ...given, from: [] };
    const text = oneLine(layoutOf(expression));
    const written = text.length > ROOM ? `${text.slice(0, ROOM)}…` : text;
    const telling = expression.kind !== "literal" && written !== shown;
    return { ...given, expression: telling ? written : undefined, from: this.#parts(expression, around) };
  }

  #parts(expression: Expression, around: Surroundings): Provenance[] {
    const reads = new Map(
      readsIn(expression).map((read) => [oneLine(layoutOf(read.path)).replace("$", ""), read]),
    );
    return [...reads.values()].flatMap(({ name, path }) => this.read(name, path, around) ?? []);
  }
}
