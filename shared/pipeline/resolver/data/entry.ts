import type { Span } from "../../diagnostics/span.ts";
import { printString } from "../../printer/values.ts";
import type { Value } from "../values/value.ts";

/** The tags that say how an entry of a layer meets the same entry of less specific ones. */
export const MERGE_TAGS = ["remove", "replace", "append", "prepend"] as const;

/** A `blank` is a key with nothing after it. */
export type MergeRule = (typeof MERGE_TAGS)[number] | "blank";

/** A value in a data file, with the place of each of its parts. */
export interface DataEntry {
  /** Without the members that are marked `remove`. */
  readonly value: Value;
  /** Its key, or in an array the value itself. */
  readonly span: Span;
  readonly rule?: MergeRule;
  readonly entries?: ReadonlyMap<string, DataEntry>;
  readonly items?: readonly DataEntry[];
  /** The names of the secrets in it. */
  readonly secrets?: readonly string[];
}

export function mapEntry(entries: ReadonlyMap<string, DataEntry>, span: Span): DataEntry {
  const value = new Map<string, Value>();
  for (const [key, entry] of entries) if (entry.rule !== "remove") value.set(key, entry.value);
  return { value, span, entries, secrets: secretsIn(entries.values()) };
}

export function arrayEntry(items: readonly DataEntry[], span: Span): DataEntry {
  const value = items.filter(({ rule }) => rule !== "remove").map((item) => item.value);
  return { value, span, items, secrets: secretsIn(items) };
}

function secretsIn(members: Iterable<DataEntry>): readonly string[] | undefined {
  let names: Set<string> | undefined;
  for (const { secrets = [] } of members) for (const name of secrets) (names ??= new Set()).add(name);
  return names && [...names];
}

/** The way to an entry, such as `users.ops.keys[0]` or `sysctl['vm.swappiness']`. */
export function keyText(keys: readonly (string | number)[]): string {
  const steps = keys.map((key) => {
    if (typeof key === "number") return `[${key}]`;
    return /^[^.\s]+$/.test(key) ? `.${key}` : `[${printString(key)}]`;
  });
  return steps.join("").replace(/^\./, "");
}
