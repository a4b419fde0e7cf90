import { outcomeOf } from "../diagnostics/error.ts";
import type { Span } from "../diagnostics/span.ts";
import { Unresolved } from "../resolver/binder/bindings.ts";
import type { Frame } from "../resolver/compiler/frame.ts";
import { type Declaration, isInternal } from "../resolver/declaration.ts";
import type { ValueOrigin, Origins } from "./origins.ts";

export const HIDDEN_VALUE = "/* sensitive */ '…'";

/** The arguments through which content goes into a declaration. */
const CONTENT = ["stdin", "env", "content", "source", "text", "password"];
const GUARDS = ["unless", "onlyif"];

/** What must not be shown: the content of each sensitive declaration, and every value that it was made of. */
export class SensitiveValues {
  readonly #hidden = new Map<Frame | undefined, Set<Span>>();

  constructor(declarations: readonly Declaration[], origins: Origins) {
    const pending: ValueOrigin[] = [];
    for (const declaration of declarations) {
      if (origins.argument(declaration, "sensitive")?.value !== true) continue;
      for (const key of [...CONTENT, ...GUARDS]) {
        const origin = origins.argument(declaration, key);
        if (origin === undefined) continue;
        // Besides the content, a standard type's guard holds what is no secret, such as a mode.
        if (isInternal(declaration) && GUARDS.includes(key)) this.#hide(origin);
        else pending.push(origin);
      }
    }
    for (const origin of pending) {
      // A name is shown wherever its declaration is.
      if (origin.source === "title" || this.hides(origin)) continue;
      this.#hide(origin);
      pending.push(...originsOfParts(origin, origins));
    }
  }

  hides({ around, span }: ValueOrigin): boolean {
    return this.#hidden.get(around?.frame)?.has(span) ?? false;
  }

  #hide({ around, span }: ValueOrigin): void {
    const spans = this.#hidden.get(around?.frame) ?? new Set();
    this.#hidden.set(around?.frame, spans.add(span));
  }
}

function originsOfParts({ expression, around }: ValueOrigin, origins: Origins): ValueOrigin[] {
  if (expression === undefined || around === undefined) return [];
  const { bindings } = around.variables;
  return bindings.readsIn(expression).flatMap(({ root, path }) => {
    const binding = bindings.variables.of(root);
    if (binding instanceof Unresolved || binding.kind !== "variable") return [];
    const found = outcomeOf(() => origins.variable(binding, path, around));
    return (found.ok && found.value) || [];
  });
}
