import type { RawDiagnostic, RawNote } from "../../diagnostics/error.ts";
import { type Span, textOf } from "../../diagnostics/span.ts";
import { shortened } from "../../diagnostics/wording.ts";
import { type Declaration, referenceTo, spanOf, writtenAs } from "../declaration.ts";

const MAX_CHAIN_LENGTH = 12;

/** Moves a finding out of the library to the policy's own line, and adds the declarations that led to it. */
export function locate(diagnostic: RawDiagnostic, owner: Declaration | undefined): RawDiagnostic {
  const { code, message, details } = diagnostic;
  const redirected = diagnostic.span?.file.library === true || details.argument !== undefined;
  const culprit = redirected && owner !== undefined ? writtenAs(owner).written : undefined;
  const span =
    culprit === undefined
      ? diagnostic.span
      : spanWithin(culprit, details.argument ?? variableAt(diagnostic.span));
  const notes = [...(details.notes ?? []), ...chainOf(culprit === undefined ? owner : culprit.owner)];
  return { code, message, span, details: { ...details, notes } };
}

/** A mistake in a bare variable, such as the `$source` of `source($source)`, is one in that argument. */
function variableAt(span: Span | undefined): string | undefined {
  return span && /^\$(\w+)$/.exec(textOf(span))?.[1];
}

function spanWithin(declaration: Declaration, argument: string | undefined): Span {
  const { site } = declaration;
  if (site !== undefined && (argument === "name" || argument === "names")) return site.title;
  return site?.arguments.find(({ key }) => key === argument)?.value ?? spanOf(declaration);
}

function chainOf(innermost: Declaration | undefined): RawNote[] {
  const chain: RawNote[] = [];
  for (let current = innermost; current !== undefined; current = current.owner) {
    // Of a define that declares itself, the outermost turn says enough.
    if (current.site !== undefined && current.site === current.owner?.site) continue;
    const how =
      current.site !== undefined ? "declared here" : current.includedAt ? "included here" : "defined here";
    chain.push({ message: `in ${shortened(referenceTo(current))}, ${how}`, span: spanOf(current) });
  }
  return chain.length > MAX_CHAIN_LENGTH
    ? [...chain.slice(0, MAX_CHAIN_LENGTH / 2), ...chain.slice(-MAX_CHAIN_LENGTH / 2)]
    : chain;
}
