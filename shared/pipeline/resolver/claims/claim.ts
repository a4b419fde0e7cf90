import type { Ownership } from "../declaration.ts";
import type { Value, ValueMap } from "../values/value.ts";

/**
 * What a declaration needs to be true of one thing on the node. It holds nothing of an evaluation, so the define cache
 * can keep it.
 */
export interface Claim {
  /** A noun for messages, such as `service`. */
  readonly kind: string;
  /** The same for every spelling of the thing. */
  readonly name: string;
  /** A value is the one that is needed, an array lists alternatives, and undef leaves it open. `content` may be a `ContentRule`. */
  readonly aspects: ValueMap;
  /** For a path, the directory that holds it. */
  readonly parent: string | undefined;
  /** Whether a link at the path stands for its target. */
  readonly follows: boolean;
}

/** A claim in one evaluation. */
export interface MadeClaim {
  readonly claim: Claim;
  readonly by: Ownership;
}

/** Two claims that cannot both hold. */
export interface Contradiction {
  readonly claims: readonly [MadeClaim, MadeClaim];
  /** The cause, given the references to the two declarations. It never quotes content, which may be sensitive. */
  readonly explain: (first: string, second: string) => string;
  /** Set if it depends on content that only the node will see. */
  readonly uncertain?: true;
}

export const PATH = "path";
export const CONTENT = "content";

export function valueIn({ claim }: MadeClaim, aspect: string): Value {
  return claim.aspects.get(aspect) ?? null;
}
