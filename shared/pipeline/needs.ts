import type { ExecNeeds } from "../protocol/capabilities.ts";
import { placeOf } from "./diagnostics/span.ts";
import { type Declaration, referenceTo, spanOf, writtenAs } from "./resolver/declaration.ts";

/** What each exec asks of an agent. Its origin is worked out only if it is asked for. */
export function* needsOf(declarations: readonly Declaration[]): Iterable<ExecNeeds> {
  for (const declaration of declarations) {
    if (declaration.exec === undefined) continue;
    const { command, guards, options } = declaration.exec;
    yield {
      command,
      batch: options.batch,
      guards,
      origin() {
        const { written, names } = writtenAs(declaration);
        return { declaration: referenceTo(written, names), place: placeOf(spanOf(written)) };
      },
    };
  }
}
