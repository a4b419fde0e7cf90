export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS: ReadonlyMap<string, number> = new Map([
  ["ms", 1],
  ["s", SECOND],
  ["m", MINUTE],
  ["h", HOUR],
  ["d", DAY],
]);

/** Milliseconds for text such as `30s`, `5m` or `2h`. */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit] = /^(\d{1,9}(?:\.\d+)?)([a-z]+)$/.exec(text) ?? [];
  const size = UNITS.get(unit ?? "");
  return size === undefined ? undefined : Math.round(Number(amount) * size);
}

/** In the largest unit that fits, to one decimal place. */
export function formatDuration(milliseconds: number): string {
  const [unit, size] = [...UNITS].findLast(([, length]) => length <= milliseconds) ?? ["ms", 1];
  return `${Number((milliseconds / size).toFixed(unit === "ms" ? 0 : 1))}${unit}`;
}
