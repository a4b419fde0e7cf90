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
  serialize(record: T): string;
}

export function table<T>(name: string, feed?: string): Table<T> {
  return { key: keyOf(name), feed, parse: (text) => JSON.parse(text) as T, serialize: JSON.stringify };
}

/** A table that stores some fields of its records under other names, which a released format has fixed. */
export function tableWithStoredNames<T>(
  name: string,
  storedNames: { readonly [F in keyof T]?: string },
): Table<T> {
  const toStored = Object.entries(storedNames as Record<string, string>);
  const fromStored = toStored.map(([field, stored]): [string, string] => [stored, field]);
  return {
    key: keyOf(name),
    parse: (text) => fromStored.reduce(withFieldRenamed, JSON.parse(text) as object) as T,
    serialize: (record) => JSON.stringify(toStored.reduce(withFieldRenamed, record as object)),
  };
}

function withFieldRenamed(record: object, [from, to]: readonly [string, string]): object {
  if (!(from in record)) return record;
  const { [from]: value, ...others } = record as Record<string, unknown>;
  return { [to]: value, ...others };
}

/** A record as it was read, or its absence. A transaction can require that it is still so. */
export interface Row<T> {
  readonly table: Table<T>;
  readonly id: string;
  readonly text: string | null;
  readonly value: T | undefined;
}

/** What reading a row gives while it holds this value. */
export function rowOf<T>(table: Table<T>, id: string, value: NoInfer<T> | undefined): Row<T> {
  return { table, id, value, text: value === undefined ? null : table.serialize(value) };
}

/** One JSON value under a key of its own, which is deleted `lifeMs` after it was written. */
export interface ExpiringValue<T> {
  readonly key: string;
  readonly lifeMs: number;
  parse(text: string): T;
}

export function expiringValue<T>(name: string, lifeMs: number): ExpiringValue<T> {
  return { key: keyOf(name), lifeMs, parse: (text) => JSON.parse(text) as T };
}
