import type { OnNodes } from "../protocol/api/preview-sections.ts";
import { groupBy, type NonEmpty } from "../protocol/lists.ts";
import { counted, nameList } from "../protocol/wording.ts";

// A value that holds each node's address has as many variants as there are nodes. They are shown as one, with the words
// in which they differ. A word that has only a few values keeps its variants apart, so an odd one out still stands out.

/** A word with more values than this is taken to be each node's own. */
export const MAX_VARIANTS = 8;

const MAX_EXAMPLES = 3;
const WORD = /([\p{L}\p{N}_][\p{L}\p{N}_.-]*)/u;

/** A variant to show, and a caption that says which nodes it stands for. None if it holds for all. */
export interface Folded<T> {
  readonly variant: T;
  readonly caption?: string;
}

interface Member<T> {
  readonly variant: T;
  readonly nodes: readonly string[];
  /** Its text, with the words at the odd indexes. */
  readonly pieces: readonly string[];
}

/** Keeps the order of the variants that it shows. */
export function fold<T extends OnNodes>(variants: readonly T[], textOf: (variant: T) => string): Folded<T>[] {
  const members = variants.flatMap((variant): Member<T>[] =>
    variant.nodes ? [{ variant, nodes: variant.nodes, pieces: textOf(variant).split(WORD) }] : [],
  );
  const captions = new Map(alternatives(members).flatMap(captionsOf));
  return variants.flatMap((variant) =>
    !variant.nodes || captions.has(variant) ? [{ variant, caption: captions.get(variant) }] : [],
  );
}

/** Sets of variants that differ only in words, and of which no node has two. */
function alternatives<T>(members: readonly Member<T>[]): NonEmpty<Member<T>>[] {
  const alike = groupBy(members, ({ pieces }) => JSON.stringify(pieces.filter((_, at) => at % 2 === 0)));
  return [...alike.values()].flatMap((same) => {
    const taken = new Map<string, number>();
    const sets = groupBy(same, ({ nodes }) => {
      const index = nodes.reduce((most, node) => Math.max(most, taken.get(node) ?? 0), 0);
      for (const node of nodes) taken.set(node, index + 1);
      return index;
    });
    return [...sets.values()];
  });
}

function captionsOf<T>(members: NonEmpty<Member<T>>): [T, string][] {
  if (members.length <= MAX_VARIANTS) return members.map(({ variant, nodes }) => [variant, onNodes(nodes)]);
  const isOwn = members[0].pieces.map(
    (_, at) => new Set(members.map(({ pieces }) => pieces[at])).size > MAX_VARIANTS,
  );
  const sets = groupBy(members, ({ pieces }) => JSON.stringify(pieces.filter((_, at) => !isOwn[at])));
  return [...sets.values()].map(([first, ...others]) => {
    if (others.length === 0) return [first.variant, onNodes(first.nodes)];
    const wordsOf = ({ pieces }: Member<T>): string =>
      [...new Set(pieces.filter((_, at) => isOwn[at]))].map(shortened).join(" ");
    const rest = counted(others.flatMap(({ nodes }) => nodes).length, "other node");
    const examples = others.map((other) => `${wordsOf(other)} (${nameList(other.nodes, 1)})`);
    const how = isOwn.includes(true)
      ? `in place of ${wordsOf(first)}: ${nameList(examples, MAX_EXAMPLES)}`
      : `with ${counted(others.length, "other value")}`;
    return [first.variant, `${onNodes(first.nodes)}; on ${rest}, ${how}`];
  });
}

function shortened(word: string): string {
  return /^[0-9a-f]{64}$/.test(word) ? word.slice(0, 12) : word;
}

export function onNodes(nodes: readonly string[]): string {
  return `on ${nameList(nodes, nodes.length <= MAX_VARIANTS ? MAX_VARIANTS : MAX_EXAMPLES)}`;
}
