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

/** A table that stores one field of its records under another name, which a released format has fixed. */
export function tableWithStoredName<T>(name: string, field: keyof T & string, storedName: string): Table<T> {
  const rename = (record: unknown, from: string, to: string): unknown => {
    const { [from]: value, ...others } = record as Record<string, unknown>;
    return value === undefined ? others : { [to]: value, ...others };
  };
  return {
    key: keyOf(name),
    parse: (text) => rename(JSON.parse(text), storedName, field) as T,
    serialize: (record) => JSON.stringify(rename(record, field, storedName)),
  };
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
