const MAX_NAMES = 8;

/** Such as `12,345`. By hand, since the first use of a locale costs a short command 15 ms. */
export function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** `1 node`, `2 nodes`. */
export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Counts joined by commas, without those that are zero. */
export function tally(counts: readonly (readonly [number, string])[]): string {
  return counts
    .filter(([count]) => count > 0)
    .map(([count, label]) => `${grouped(count)} ${label}`)
    .join(", ");
}

/** The first few, and how many more there are. */
export function nameList(names: readonly string[], most = MAX_NAMES): string {
  const first = names.slice(0, most).join(", ");
  return names.length > most ? `${first} and ${grouped(names.length - most)} more` : first;
}
