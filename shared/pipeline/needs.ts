import { capabilitiesOf, checkCapabilities, type ExecNeeds } from "../protocol/capabilities.ts";
import type { Outcome } from "../protocol/diagnostic.ts";
import { escapedInStep } from "../protocol/escapes.ts";
import type { Snapshot } from "../protocol/snapshot.ts";
import { CAPABILITIES } from "../stdlib/registry.ts";
import { placeOf } from "./diagnostics/span.ts";
import type { Catalog } from "./evaluation.ts";
import { type Declaration, isInternal, referenceTo, spanOf, writtenAs } from "./resolver/declaration.ts";

/** What each exec needs of an agent. Its origin is computed on demand. */
export function* needsOf(declarations: readonly Declaration[]): Iterable<ExecNeeds> {
  for (const declaration of declarations) {
    if (declaration.exec === undefined) continue;
    const { command, stdin, guards, verify, options } = declaration.exec;
    yield {
      command,
      batch: options.batch,
      guards,
      // A standard type still works unverified. A policy that asks for it may rely on it.
      keys: verify === "fail" && !isInternal(declaration) ? ["verify"] : [],
      escapesSecrets: () => escapedInStep({ stdin, env: options.env, guards }).length > 0,
      origin() {
        const { written, names } = writtenAs(declaration);
        return { declaration: referenceTo(written, names), place: placeOf(spanOf(written)) };
      },
    };
  }
}

/** Turns a catalog into errors if it needs a probe or builtin that the snapshot's agent lacks. */
export function withinCapabilities(catalog: Outcome<Catalog>, snapshot: Snapshot): Outcome<Catalog> {
  if (!catalog.ok) return catalog;
  const diagnostics = checkCapabilities(catalog.value, capabilitiesOf(snapshot), CAPABILITIES);
  return diagnostics.length === 0 ? catalog : { ok: false, diagnostics };
}
