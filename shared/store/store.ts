import type { ExpiringValue, Row, Table } from "./table.ts";
import type { Transaction } from "./transaction.ts";

/** Tables of records, written by atomic compare-and-set. */
export interface Store {
  /** The store's time in milliseconds, so that all processes agree on deadlines whatever their own clocks say. */
  now(): number;
  /** Corrects `now` for the drift of this machine's clock. */
  syncClock(): Promise<void>;

  /** A record that a transaction can then expect to be unchanged. */
  read<T>(table: Table<T>, id: string): Promise<Row<T>>;
  get<T>(table: Table<T>, id: string): Promise<T | undefined>;
  /** In the order of the ids. */
  getMany<T>(table: Table<T>, ids: readonly string[]): Promise<(T | undefined)[]>;
  getExpiring<T>(value: ExpiringValue<T>): Promise<T | undefined>;
  ids(table: Table<unknown>): Promise<string[]>;
  all<T>(table: Table<T>): Promise<Map<string, T>>;
  /** Reads in batches, so that a large table blocks neither the store nor this process. A record may come twice. */
  each<T>(table: Table<T>, visit: (record: T, id: string) => void): Promise<void>;

  /** False when an expected row has changed, and then nothing is written. */
  commit(transaction: Transaction): Promise<boolean>;
  /** Calls `decide` and commits its transaction, again and again while another writer comes first. */
  update<T>(decide: (transaction: Transaction) => T | Promise<T>): Promise<T>;
}
