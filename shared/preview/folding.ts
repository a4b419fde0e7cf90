import type { OnNodes } from "../protocol/api/preview-sections.ts";
import { groupBy, type NonEmpty } from "../protocol/lists.ts";
import { counted, nameList } from "../protocol/wording.ts";

// A value that holds each node's address has as many variants as there are nodes. They are shown as one, with the words
// in which they differ. An odd one out still stands out: by a word that has only a few values, or by its shape.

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
  const ownWords = ({ pieces }: Member<T>): string[] => pieces.filter((_, at) => isOwn[at]);
  const sets = groupBy(members, ({ pieces }) => JSON.stringify(pieces.filter((_, at) => !isOwn[at])));
  return [...sets.values()].flatMap((set) => {
    const shapes = [...groupBy(set, (member) => ownWords(member).map(shapeOf).join(" ")).values()];
    if (shapes.length <= MAX_VARIANTS) return shapes.map((same) => captionOf(same, ownWords, MAX_EXAMPLES));
    // Too many to show one below another, so the caption has an example of each.
    const [first] = set;
    const examples = new Set([...shapes.map(([example]) => example), ...set]);
    examples.delete(first);
    return [captionOf([first, ...examples], ownWords, shapes.length - 1)];
  });
}

function captionOf<T>(
  [first, ...others]: NonEmpty<Member<T>>,
  ownWords: (member: Member<T>) => string[],
  maxExamples: number,
): [T, string] {
  if (others.length === 0) return [first.variant, onNodes(first.nodes)];
  const wordsOf = (member: Member<T>): string => [...new Set(ownWords(member))].map(shortened).join(" ");
  const rest = counted(others.flatMap(({ nodes }) => nodes).length, "other node");
  const examples = others.map((other) => `${wordsOf(other)} (${nameList(other.nodes, 1)})`);
  const how =
    wordsOf(first) === ""
      ? `with ${counted(others.length, "other value")}`
      : `in place of ${wordsOf(first)}: ${nameList(examples, maxExamples)}`;
  return [first.variant, `${onNodes(first.nodes)}; on ${rest}, ${how}`];
}

/** A word without its numbers and generated ids: `10.0.0.7` and `10.0.1.12` have one shape, and `all` another. */
function shapeOf(word: string): string {
  return word.replace(/\b[0-9a-f]+\b|(?=[a-z]*\d)[a-z0-9]{16,}|\d+/gi, "#");
}

function shortened(word: string): string {
  return /^[0-9a-f]{64}$/.test(word) ? word.slice(0, 12) : word;
}

export function onNodes(nodes: readonly string[]): string {
  return `on ${nameList(nodes, nodes.length <= MAX_VARIANTS ? MAX_VARIANTS : MAX_EXAMPLES)}`;
}
