import type { PreviewedThing } from "../protocol/api/preview-sections.ts";
import type { LedgerEntry, LedgerSummary, LeftBehind } from "../protocol/ledger.ts";
import { TYPES } from "../stdlib/types/index.ts";

// A preview names once each thing that stays: by its declaration if the policy leaves it as it is, or else as left behind.

const STANDARD_TYPES: ReadonlySet<string> = new Set([
  "exec",
  ...TYPES.flatMap(({ manifests = {} }) => Object.values(manifests)).flatMap(
    (manifest) => manifest.match(/(?<=^define \w+ )\w+/gm) ?? [],
  ),
]);

/** Otherwise it is of a define of the policy's, which has no effect beyond the declarations within it. */
export function isStandard(declaration: string): boolean {
  return STANDARD_TYPES.has(declaration.slice(0, declaration.indexOf("[")));
}

export function declarationsIn(entries: readonly LedgerEntry[]): Set<string> {
  return new Set(
    entries.flatMap(({ holders }) => Object.values(holders).map(({ declaration }) => declaration)),
  );
}

/** Those that pruning leaves as they are, since the ledger has nothing of theirs. */
export function unrecordedAmong(dropped: readonly string[], { entries }: LedgerSummary): string[] {
  if (dropped.length === 0) return [];
  const recorded = declarationsIn(entries);
  return dropped.filter((declaration) => isStandard(declaration) && !recorded.has(declaration));
}

export function leftBehindBesides(
  unmanaged: readonly string[],
  leftBehind: readonly LeftBehind[],
  dropped: readonly string[],
): PreviewedThing[] {
  const [listed, isNew] = [new Set(unmanaged), new Set(dropped)];
  return leftBehind
    .filter(({ declaration }) => !listed.has(declaration))
    .map((each) => (isNew.has(each.declaration) ? { ...each, new: true } : each));
}
