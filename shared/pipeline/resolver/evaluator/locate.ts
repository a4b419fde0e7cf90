import type { RawDiagnostic, RawNote } from "../../diagnostics/error.ts";
import { type Span, textOf } from "../../diagnostics/span.ts";
import { shortened } from "../../diagnostics/wording.ts";
import { type Declaration, referenceTo, spanOf, writtenAs } from "../declaration.ts";

const MAX_CHAIN_LENGTH = 12;

/** Moves a diagnostic from the library to the policy's own line, and adds a note for each enclosing declaration. */
export function locate(diagnostic: RawDiagnostic, owner: Declaration | undefined): RawDiagnostic {
  const { code, message, details } = diagnostic;
  const redirected = diagnostic.span?.file.library === true || details.argument !== undefined;
  const written = redirected && owner !== undefined ? writtenAs(owner).written : undefined;
  const span =
    written === undefined
      ? diagnostic.span
      : spanWithin(written, details.argument ?? variableAt(diagnostic.span));
  const notes = [...(details.notes ?? []), ...chainOf(written === undefined ? owner : written.owner)];
  return { code, message, span, details: { ...details, notes } };
}

/** An error at a bare variable, such as the `$source` of `source($source)`, belongs to the argument of that name. */
function variableAt(span: Span | undefined): string | undefined {
  return span && /^\$(\w+)$/.exec(textOf(span))?.[1];
}

function spanWithin(declaration: Declaration, argument: string | undefined): Span {
  const { site } = declaration;
  if (site !== undefined && (argument === "name" || argument === "names")) return site.title;
  return site?.arguments.find(({ key }) => key === argument)?.value ?? spanOf(declaration);
}

export function chainOf(innermost: Declaration | undefined): RawNote[] {
  const chain: RawNote[] = [];
  for (let current = innermost; current !== undefined; current = current.owner) {
    // A recursive define is listed only at its outermost level.
    if (current.site !== undefined && current.site === current.owner?.site) continue;
    const how =
      current.site !== undefined ? "declared here" : current.includedAt ? "included here" : "defined here";
    chain.push({ message: `in ${shortened(referenceTo(current))}, ${how}`, span: spanOf(current) });
  }
  return shortChain(chain);
}

/** Leaves out the middle of a long chain. */
export function shortChain(chain: RawNote[]): RawNote[] {
  return chain.length > MAX_CHAIN_LENGTH
    ? [...chain.slice(0, MAX_CHAIN_LENGTH / 2), ...chain.slice(-MAX_CHAIN_LENGTH / 2)]
    : chain;
}
