import { outcomeOf } from "../diagnostics/error.ts";
import type { Span } from "../diagnostics/span.ts";
import type { Expression } from "../parser/ast.ts";
import { Unresolved } from "../resolver/binder/bindings.ts";
import type { Frame } from "../resolver/compiler/frame.ts";
import { outermostFrame } from "../resolver/compiler/returns.ts";
import { type Declaration, isInternal } from "../resolver/declaration.ts";
import { frameOfRead, type Origins, type ValueOrigin } from "./origins.ts";

export const HIDDEN_VALUE = "/* sensitive */ '…'";

/** The arguments that carry a declaration's content. */
const CONTENT = ["stdin", "env", "content", "source", "text", "password"];
const GUARDS = ["unless", "onlyif"];

/** The values to hide: the content of each sensitive declaration, and every value that it was computed from. */
export class SensitiveValues {
  readonly #hidden = new Map<Frame | undefined, Set<Span>>();
  /** What is hidden inside a function is hidden in all its calls, since another may give the same. */
  readonly #hiddenInCalls = new Set<Span>();
  readonly #expressions = new Set<Expression | undefined>();

  constructor(declarations: readonly Declaration[], origins: Origins) {
    const pending: ValueOrigin[] = [];
    for (const declaration of declarations) {
      if (origins.argument(declaration, "sensitive")?.value !== true) continue;
      for (const key of [...CONTENT, ...GUARDS]) {
        const origin = origins.argument(declaration, key);
        if (origin === undefined) continue;
        // A standard type's guard also holds harmless values, such as a mode, so its parts are not followed.
        if (isInternal(declaration) && GUARDS.includes(key)) this.#hide(origin);
        else pending.push(origin);
      }
    }
    for (const origin of pending) {
      // A declaration's name is always shown, so hiding it here would gain nothing.
      if (origin.source === "title" || this.#hidden.get(origin.around?.frame)?.has(origin.span)) continue;
      this.#hide(origin);
      if (isInCall(origin, origins))
        this.#hiddenInCalls.add(origin.span).add(origin.expression ?? origin.span);
      for (const part of originsOfParts(origin, origins)) pending.push(part);
    }
  }

  hides({ around, span }: ValueOrigin): boolean {
    return this.#has(around?.frame, span);
  }

  /** Whether its expression also gives a hidden value, and so may spell that out: a passed map, or a loop's collection. */
  hidesExpression({ around, expression, map }: ValueOrigin): boolean {
    const shared = map ?? expression;
    return shared !== undefined && this.#has(around?.frame, shared);
  }

  /** Whether it gave a hidden value anywhere. A loop's key has the expression of its item. */
  hidesResultOf(expression: Expression): boolean {
    return this.#expressions.has(expression);
  }

  #has(frame: Frame | undefined, span: Span): boolean {
    return this.#hiddenInCalls.has(span) || (this.#hidden.get(frame)?.has(span) ?? false);
  }

  #hide({ around, span, expression, map }: ValueOrigin): void {
    this.#expressions.add(map ?? expression);
    const spans = this.#hidden.get(around?.frame) ?? new Set();
    this.#hidden.set(around?.frame, spans.add(span).add(map ?? expression ?? span));
  }
}

function isInCall({ source, around }: ValueOrigin, { calls }: Origins): boolean {
  return (
    source === "constant" ||
    (around !== undefined && calls.withFrame(outermostFrame(around.frame)) !== undefined)
  );
}

function originsOfParts({ expression, around }: ValueOrigin, origins: Origins): ValueOrigin[] {
  if (expression === undefined || around === undefined) return [];
  const { bindings } = around.variables;
  const ofReads = bindings.readsIn(expression).flatMap((read) => {
    const binding = bindings.variables.of(read.root);
    if (binding instanceof Unresolved || binding.kind === "node") return [];
    if (binding.kind === "constant") return origins.constant(binding.definition);
    const found = outcomeOf(() => origins.variable(binding, read.path, frameOfRead(read, around)));
    return (found.ok && found.value) || [];
  });
  const ofCalls = [...origins.calls.madeBy(expression, around.frame)].flatMap(([syntax, calls]) =>
    calls.flatMap((call) => [
      origins.result(call),
      ...syntax.arguments.map((_, index) => origins.passedTo(call, index)),
    ]),
  );
  return [...ofReads, ...ofCalls.filter((origin) => origin !== undefined)];
}
