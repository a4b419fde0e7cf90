import type { Span } from "../../diagnostics/span.ts";
import { listed, quoted } from "../../diagnostics/wording.ts";
import { LIMITS } from "../../limits.ts";
import { append } from "../../multimap.ts";
import type { Engines } from "../engines/engines.ts";
import { Budget, type Meter } from "../values/budget.ts";
import { scalarText } from "../values/text.ts";
import { isArray } from "../values/value.ts";
import type { ClaimCache } from "./claim-cache.ts";
import { CONTENT, type Contradiction, type MadeClaim, PATH, valueIn } from "./claim.ts";
import { disputedContent } from "./content.ts";
import { blockedPaths, throughLinks } from "./paths.ts";

/** Matching lines against patterns has its own budget, so that looking for contradictions never fails a sound policy. */
const SEARCH_WORK = LIMITS.work / 2;

/** The claims of one evaluation that cannot hold together. A single evaluation needs no cache. */
export function contradictionsIn(
  written: readonly MadeClaim[],
  engines: Engines,
  span: Span,
  cache: ClaimCache | undefined,
): Contradiction[] {
  if (cache?.has(written, span)) return [];
  const claims = throughLinks(written);
  const things = new Things(claims);
  const meter = { budget: new Budget(SEARCH_WORK), span };
  const found = [
    ...[...things.shared.values()].flatMap((shared) => [...disputedAspects(shared, engines, meter)]),
    ...blockedPaths(claims, (path) => things.claimsOn(PATH, path)),
  ];
  const isAlone = ({ claim: { kind, name } }: MadeClaim): boolean =>
    kind === PATH && things.claimsOn(kind, name).length === 1;
  if (found.length === 0) cache?.add(written, claims.map(isAlone));
  return found;
}

/** Claims by the thing that they concern. Nearly every thing has only one, which costs a single map entry. */
class Things {
  /** All the claims on each thing that has several, by the first. */
  readonly shared = new Map<MadeClaim, MadeClaim[]>();
  readonly #first = new Map<string, Map<string, MadeClaim>>();

  constructor(claims: readonly MadeClaim[]) {
    for (const made of claims) {
      const { kind, name, aspects } = made.claim;
      let named = this.#first.get(kind);
      if (named === undefined) this.#first.set(kind, (named = new Map()));
      const first = named.get(name);
      if (first === undefined) named.set(name, made);
      // A constant map is one object, so the thousands of files that need one owner add nothing.
      else if (first.claim.aspects !== aspects || kind === PATH) {
        if (!this.shared.has(first)) this.shared.set(first, [first]);
        append(this.shared, first, made);
      }
    }
  }

  claimsOn(kind: string, name: string): readonly MadeClaim[] {
    const first = this.#first.get(kind)?.get(name);
    return first === undefined ? [] : (this.shared.get(first) ?? [first]);
  }
}

function* disputedAspects(
  claims: readonly MadeClaim[],
  engines: Engines,
  meter: Meter,
): Generator<Contradiction> {
  const byAspect = new Map<string, MadeClaim[]>();
  for (const made of claims)
    for (const [aspect, value] of made.claim.aspects) if (value !== null) append(byAspect, aspect, made);
  for (const [aspect, stating] of byAspect) {
    if (stating.length < 2) continue;
    yield* aspect === CONTENT ? disputedContent(stating, engines, meter) : differentValues(stating, aspect);
  }
}

/** Each claim is held against the earlier ones that narrowed the choice, of which there are few. */
function* differentValues(claims: readonly MadeClaim[], aspect: string): Generator<Contradiction> {
  const narrowing: MadeClaim[] = [];
  for (const made of claims) {
    const allowed = alternativesIn(made, aspect);
    const earlier = narrowing.find(
      (each) => !alternativesIn(each, aspect).some((value) => allowed.includes(value)),
    );
    if (earlier !== undefined) yield differentValue(earlier, made, aspect);
    else if (
      !narrowing.some((each) => alternativesIn(each, aspect).every((value) => allowed.includes(value)))
    )
      narrowing.push(made);
  }
}

function alternativesIn(made: MadeClaim, aspect: string): string[] {
  const value = valueIn(made, aspect);
  return (isArray(value) ? value : [value]).map((each) => scalarText(each) ?? "");
}

function differentValue(earlier: MadeClaim, later: MadeClaim, aspect: string): Contradiction {
  const { kind, name } = earlier.claim;
  const needs = (made: MadeClaim): string => listed(alternativesIn(made, aspect).map(quoted), "or");
  const subject = `${aspect === "state" ? "" : `the ${aspect} of `}${kind} ${quoted(name)}`;
  return {
    claims: [earlier, later],
    explain: (first, second) =>
      `${first} needs ${subject} to be ${needs(earlier)}, and ${second} needs it to be ${needs(later)}`,
  };
}
