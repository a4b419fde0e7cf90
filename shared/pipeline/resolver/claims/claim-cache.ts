import type { Span } from "../../diagnostics/span.ts";
import { Budget } from "../values/budget.ts";
import { equal, type EqualityOptions } from "../values/equality.ts";
import { type Claim, CONTENT, type MadeClaim } from "./claim.ts";

/** About one for each kind of node that a policy has. */
const MAX_ENTRIES = 64;
const SAMPLED_SHARES = [0.25, 0.5, 0.75, 1];
/** Larger content is not kept between evaluations. */
const MAX_KEPT_LENGTH = 64 * 1024;

interface ConsistentClaims {
  readonly claims: Claim[];
  /** For each claim, whether it is the only one on its thing. Its content then makes no difference. */
  readonly alone: readonly boolean[];
}

/**
 * Lists of claims that had no contradiction. Most nodes make the same claims as some other node, mostly as the very
 * same objects from the define cache, and recognizing a list is many times faster than searching it.
 */
export class ClaimCache {
  readonly #lists = new Map<string, ConsistentClaims>();

  has(made: readonly MadeClaim[], span: Span): boolean {
    const known = this.#lists.get(keyOf(made));
    if (known === undefined) return false;
    const options = { budget: new Budget(Infinity), span, placeholders: true } as const;
    return made.every(({ claim }, index) => {
      const kept = known.claims[index];
      if (claim === kept) return true;
      if (kept === undefined || !isAlike(kept, claim, known.alone[index] === true, options)) return false;
      // The newer one may be from the define cache, and then the next node has the very same object.
      if (!isLarge(claim)) known.claims[index] = claim;
      return true;
    });
  }

  add(made: readonly MadeClaim[], alone: readonly boolean[]): void {
    if (made.some(({ claim }, index) => !alone[index] && isLarge(claim))) return;
    if (this.#lists.size >= MAX_ENTRIES) this.#lists.clear();
    const claims = made.map(({ claim }) =>
      isLarge(claim) ? { ...claim, aspects: new Map([...claim.aspects, [CONTENT, null]]) } : claim,
    );
    this.#lists.set(keyOf(made), { claims, alone });
  }
}

/** A few samples, which tell most roles apart even if they make as many claims. */
function keyOf(made: readonly MadeClaim[]): string {
  const nameAt = (share: number): string | undefined => made[Math.ceil(made.length * share) - 1]?.claim.name;
  return [made.length, ...SAMPLED_SHARES.map(nameAt)].join("\n");
}

function isAlike(a: Claim, b: Claim, alone: boolean, options: EqualityOptions): boolean {
  if (a.name !== b.name || a.kind !== b.kind || a.follows !== b.follows || a.aspects.size !== b.aspects.size)
    return false;
  for (const [aspect, value] of a.aspects) {
    const other = b.aspects.get(aspect);
    if (other === undefined) return false;
    if (other !== value && !(alone && aspect === CONTENT) && !equal(value, other, options)) return false;
  }
  return true;
}

function isLarge({ aspects }: Claim): boolean {
  const content = aspects.get(CONTENT);
  return (typeof content === "string" || content instanceof Uint8Array) && content.length > MAX_KEPT_LENGTH;
}
