const MAX_CANDIDATES = 20_000;
const MAX_QUOTATION_LENGTH = 120;

/** "Did you mean …?" with the nearest candidate, or undefined if none is near. */
export function didYouMean(
  word: string,
  candidates: Iterable<string>,
  show: (candidate: string) => string = quoted,
): string | undefined {
  if (word.length > MAX_QUOTATION_LENGTH) return undefined;
  let nearest: string | undefined;
  let least = Math.min(3, Math.max(1, Math.floor(word.length / 3))) + 1;
  let tried = 0;
  for (const candidate of candidates) {
    if (++tried > MAX_CANDIDATES) break;
    if (candidate === word || Math.abs(candidate.length - word.length) >= least) continue;
    const distance = editDistance(word.toLowerCase(), candidate.toLowerCase(), least);
    if (distance < least && distance < word.length) [nearest, least] = [candidate, distance];
  }
  return nearest === undefined ? undefined : `Did you mean ${show(nearest)}?`;
}

/** The number of insertions, deletions, replacements and swaps of neighbours. Counting stops at `enough`. */
function editDistance(a: string, b: string, enough: number): number {
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  if (same === a.length || same === b.length) return Math.max(a.length, b.length) - same;
  if (enough <= 1) return enough;
  const rest = (fromA: number, fromB: number): number =>
    1 + editDistance(a.slice(same + fromA), b.slice(same + fromB), enough - 1);
  const swapped = a[same] === b[same + 1] && a[same + 1] === b[same];
  return Math.min(rest(1, 1), rest(1, 0), rest(0, 1), swapped ? rest(2, 2) : enough);
}

export function shortened(text: string): string {
  return text.length > MAX_QUOTATION_LENGTH ? `${text.slice(0, MAX_QUOTATION_LENGTH)}…` : text;
}

export function quoted(text: string): string {
  return `'${shortened(text)}'`;
}

/** Joins items as in `a, b or c`. */
export function listed(items: readonly string[], conjunction: "and" | "or"): string {
  return items.length < 2
    ? items.join("")
    : `${items.slice(0, -1).join(", ")} ${conjunction} ${items.at(-1)}`;
}
