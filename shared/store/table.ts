export const KEY_PREFIX = "mosa:";

export function keyOf(name: string): string {
  return KEY_PREFIX + name;
}

/** A Redis hash of JSON records, by id. */
export interface Table<T> {
  readonly key: string;
  /** A stream that gets the id of each row that is written or deleted. */
  readonly feed?: string;
  parse(text: string): T;
}

export function table<T>(name: string, feed?: string): Table<T> {
  return { key: keyOf(name), feed, parse: (text) => JSON.parse(text) as T };
}

/** A record as it was read, or its absence. A transaction can demand that it is still so. */
export interface Row<T> {
  readonly table: Table<T>;
  readonly id: string;
  readonly text: string | null;
  readonly value: T | undefined;
}
