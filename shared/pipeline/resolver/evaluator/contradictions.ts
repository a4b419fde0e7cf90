import type { Diagnostic } from "../../../protocol/diagnostic.ts";
import { diagnosticOf } from "../../diagnostics/error.ts";
import { shortened } from "../../diagnostics/wording.ts";
import type { ClaimCache } from "../claims/claim-cache.ts";
import type { Contradiction, MadeClaim } from "../claims/claim.ts";
import { contradictionsIn } from "../claims/contradictions.ts";
import { type Declaration, isInternal, referenceTo, spanOf, writtenAs } from "../declaration.ts";
import type { Engines } from "../engines/engines.ts";
import { chainOf } from "./locate.ts";

/** The declaration in the policy that led to a claim. */
interface Party {
  readonly written: Declaration;
  readonly reference: string;
}

/** One diagnostic for each pair of the policy's declarations that contradict each other, at the later of the two. */
export function* contradictionDiagnostics(
  claims: readonly MadeClaim[],
  engines: Engines,
  cache: ClaimCache | undefined,
): Generator<Diagnostic> {
  const anyOwner = claims[0]?.by.owner;
  if (anyOwner === undefined) return;
  const reported = new Set<string>();
  for (const contradiction of contradictionsIn(claims, engines, spanOf(anyOwner), cache)) {
    const [first, second] = contradiction.claims.map(partyOf);
    if (first === undefined || second === undefined) continue;
    const pair = [first.written.id, second.written.id].sort((a, b) => a - b).join();
    if (reported.has(pair)) continue;
    reported.add(pair);
    yield diagnosticFor(contradiction, first, second);
  }
}

function partyOf({ by: { owner, item } }: MadeClaim): Party | undefined {
  if (owner === undefined) return undefined;
  const { written, names } = writtenAs(owner);
  return {
    written,
    reference: shortened(referenceTo(written, isInternal(owner) || item === undefined ? names : [item])),
  };
}

function diagnosticFor({ explain, uncertain }: Contradiction, first: Party, second: Party): Diagnostic {
  const [earlier, later] = first.written.id <= second.written.id ? [first, second] : [second, first];
  const notes = [
    ...chainOf(later.written.owner),
    { message: `${earlier.reference} is declared here`, span: spanOf(earlier.written) },
    ...(earlier.written.owner === later.written.owner ? [] : chainOf(earlier.written.owner)),
  ];
  const message = `${explain(first.reference, second.reference)}.`;
  return diagnosticOf(
    { code: "contradiction", message, span: spanOf(later.written), details: { notes } },
    uncertain ? "warning" : "error",
  );
}
