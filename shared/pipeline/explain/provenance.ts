import { Mistake } from "../diagnostics/mistake.ts";
import { locationOf, type Span } from "../diagnostics/span.ts";
import type { Expression } from "../parser/ast.ts";
import { readsIn } from "../parser/walk.ts";
import { layoutOf, oneLine } from "../printer/layout.ts";
import { printValue } from "../printer/values.ts";
import { ExpressionCompiler } from "../resolver/code/expressions.ts";
import type { Frame } from "../resolver/code/frame.ts";
import type { Scope, Source } from "../resolver/code/scope.ts";
import { type Declaration, isClass, referenceTo } from "../resolver/declaration.ts";
import type { Value } from "../resolver/values/value.ts";

/** Where a value came from, and what it was made of. */
export interface Provenance {
  /** An argument, a variable or a path such as `$facts.os.id`. */
  readonly name: string;
  /** In manifest syntax, cut short if it is long. */
  readonly value: string;
  readonly source: "argument" | "title" | "default" | "normal" | "assignment" | "loop" | "facts" | "node";
  /** The declaration that an argument or title was given to, or the path of a `normal` attribute. */
  readonly of?: string;
  readonly place?: string;
  /** The expression that gave it, unless that is just the value. */
  readonly expression?: string;
  readonly from: readonly Provenance[];
}

/** The variables that an expression sees. */
export interface Surroundings {
  readonly scope: Scope<Frame>;
  readonly frame: Frame;
}

type Origin = Pick<Provenance, "source" | "of" | "place" | "expression" | "from">;

const ROOM = 160;
const MOST_VALUES = 500;

/** Follows values back through variables and arguments, in the frames that an evaluation left. */
export class Tracer {
  readonly #surroundings: ReadonlyMap<Declaration, Surroundings>;
  #traced = 0;

  constructor(surroundings: ReadonlyMap<Declaration, Surroundings>) {
    this.#surroundings = surroundings;
  }

  /** An argument of a declaration, if it was passed. */
  argument(declaration: Declaration, key: string): Provenance | undefined {
    const index = declaration.site?.arguments.findIndex((argument) => argument.key === key) ?? -1;
    const argument = declaration.site?.arguments[index];
    const value = declaration.values[index] ?? null;
    if (argument === undefined || value === null) return undefined;
    const origin = this.#origin("argument", argument, argument.value, this.#surroundings.get(declaration));
    return provenance(key, value, { ...origin, of: referenceTo(declaration) });
  }

  title(declaration: Declaration, name: string): Provenance | undefined {
    const { site, names } = declaration;
    if (site === undefined) return undefined;
    const origin = this.#origin("title", site.title, site.title, this.#surroundings.get(declaration));
    return provenance(name, names.length === 1 ? (names[0] ?? "") : names, {
      ...origin,
      of: referenceTo(declaration),
    });
  }

  /** A variable, or a path into one. Nothing, if the evaluation never needed it and it cannot be worked out. */
  read(name: string, path: Expression, { scope, frame }: Surroundings): Provenance | undefined {
    if (++this.#traced > MOST_VALUES) return undefined;
    try {
      const value = new ExpressionCompiler(scope, frame.run.definitions).compile(path, true)(frame);
      const origin: Origin | undefined =
        name === "facts" || name === "node"
          ? { source: name, from: [] }
          : this.#variable(name, path, { scope, frame });
      return origin && provenance(oneLine(layoutOf(path)).replace(/^\$?/, "$"), value, origin);
    } catch (error) {
      if (error instanceof Mistake) return undefined;
      throw error;
    }
  }

  #variable(name: string, use: Span, { scope, frame }: Surroundings): Origin | undefined {
    const variable = scope.variables.get(name);
    if (variable === undefined) {
      return (
        scope.outer && frame.outer && this.#variable(name, use, { scope: scope.outer, frame: frame.outer })
      );
    }
    const source = scope.activeSource(variable, frame, use);
    if (source.assigned) return this.#origin("assignment", source.name, source.expression, { scope, frame });
    if (scope.loop === undefined) return this.#parameter(source, { scope, frame });
    return this.#origin(
      "loop",
      source.name,
      scope.loop.collection,
      scope.outer && frame.outer && { scope: scope.outer, frame: frame.outer },
    );
  }

  #parameter({ name, expression }: Source, inside: Surroundings): Origin | undefined {
    const { owner, run } = inside.frame;
    if (owner === undefined) return undefined;
    const { definition } = owner;
    const given =
      definition.title?.name === name ? this.title(owner, name.text) : this.argument(owner, name.text);
    if (given !== undefined) return given;
    const settings = isClass(owner) ? run.given.classSettings(definition.name) : undefined;
    if (settings !== undefined && Object.hasOwn(settings, name.text) && settings[name.text] !== null) {
      return { source: "normal", of: `normal.${definition.name}.${name.text}`, from: [] };
    }
    return this.#origin("default", name, expression, inside);
  }

  #origin(
    source: Provenance["source"],
    span: Span,
    expression: Expression | undefined,
    around: Surroundings | undefined,
  ): Origin {
    const place = locationOf(span);
    if (expression === undefined || around === undefined) return { source, place, from: [] };
    const reads = new Map(
      readsIn(expression).map((read) => [oneLine(layoutOf(read.path)).replace("$", ""), read]),
    );
    const from = [...reads.values()].flatMap(({ name, path }) => this.read(name, path, around) ?? []);
    const text = oneLine(layoutOf(expression));
    if (expression.kind === "literal") return { source, place, from };
    return { source, place, expression: text.length > ROOM ? `${text.slice(0, ROOM)}…` : text, from };
  }
}

function provenance(name: string, value: Value, { source, of, place, expression, from }: Origin): Provenance {
  const text = printValue(value, { room: ROOM });
  return {
    name,
    value: text,
    source,
    of,
    place,
    expression: expression === text ? undefined : expression,
    from,
  };
}
