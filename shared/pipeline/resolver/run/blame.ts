import type { Finding, Remark } from "../../diagnostics/mistake.ts";
import { type Span, textOf } from "../../diagnostics/span.ts";
import { shortened } from "../../diagnostics/wording.ts";
import { type Declaration, referenceTo, spanOf, writtenAs } from "../declaration.ts";

const LONGEST_CHAIN = 12;

/** Moves a finding out of the library to the policy's own line, and adds the declarations that led to it. */
export function blame(finding: Finding, owner: Declaration | undefined): Finding {
  const { code, message, details } = finding;
  const redirected = finding.span?.file.library === true || details.argument !== undefined;
  const culprit = redirected && owner !== undefined ? writtenAs(owner).written : undefined;
  const span =
    culprit === undefined ? finding.span : spanWithin(culprit, details.argument ?? variableAt(finding.span));
  const remarks = [...(details.remarks ?? []), ...chainOf(culprit === undefined ? owner : culprit.owner)];
  return { code, message, span, details: { ...details, remarks } };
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

function chainOf(innermost: Declaration | undefined): Remark[] {
  const chain: Remark[] = [];
  for (let link = innermost; link !== undefined; link = link.owner) {
    // Of a define that declares itself, the outermost turn says enough.
    if (link.site !== undefined && link.site === link.owner?.site) continue;
    const how =
      link.site !== undefined ? "declared here" : link.includedAt ? "included here" : "defined here";
    chain.push({ message: `in ${shortened(referenceTo(link))}, ${how}`, span: spanOf(link) });
  }
  return chain.length > LONGEST_CHAIN
    ? [...chain.slice(0, LONGEST_CHAIN / 2), ...chain.slice(-LONGEST_CHAIN / 2)]
    : chain;
}
