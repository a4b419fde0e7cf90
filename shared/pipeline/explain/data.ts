import { locationOf } from "../diagnostics/span.ts";
import { printValue } from "../printer/values.ts";
import { type DataEntry, keyText } from "../resolver/data/entry.ts";
import type { LayeredData } from "../resolver/data/layered-data.ts";
import { keysIn } from "../resolver/functions/lookup.ts";
import type { Value } from "../resolver/values/value.ts";

const MAX_TEXT_LENGTH = 160;

export interface FoundEntry {
  readonly keys: readonly (string | number)[];
  readonly entry: DataEntry;
}

/** A value of the data that holds no others, or a removal. */
export interface DataPart {
  readonly key: string;
  /** In manifest syntax, and truncated if it is long. For a removal it is `!remove`. */
  readonly value: string;
  readonly file: string;
  readonly place: string;
}

/** Finds the entry that a map or array came from. Values never change, so they are known by their identity. */
export class DataIndex {
  readonly #byKeys = new Map<string, FoundEntry>();
  readonly #byValue = new Map<Value, FoundEntry>();

  constructor(data: LayeredData) {
    for (const { keys, entry } of data.found) {
      if (entry === undefined || entry.rule === "remove" || entry.rule === "blank") continue;
      this.#byKeys.set(keyText(keys), { keys, entry });
      this.#add({ keys, entry });
    }
  }

  /** What `lookup()` found for a key. */
  at(key: Value): FoundEntry | undefined {
    return this.#byKeys.get(keyText(keysIn(key) ?? []));
  }

  entryOf(value: Value): FoundEntry | undefined {
    return this.#byValue.get(value);
  }

  memberOf(container: Value, key: Value): FoundEntry | undefined {
    const found = this.entryOf(container);
    const members = found ? membersOf(found).filter(({ entry }) => entry.rule !== "remove") : [];
    return typeof key === "number" ? members.at(key) : members.find(({ keys }) => keys.at(-1) === key);
  }

  #add(found: FoundEntry): void {
    const { value, entries, items } = found.entry;
    if (!(entries ?? items) || this.#byValue.has(value)) return;
    this.#byValue.set(value, found);
    for (const member of membersOf(found)) this.#add(member);
  }
}

/** Up to `limit` of them, since aliases can make a short file stand for very many. */
export function partsOf(found: FoundEntry, limit: number): DataPart[] {
  const parts: DataPart[] = [];
  const visit = (each: FoundEntry): void => {
    const members = membersOf(each);
    if (members.length === 0) parts.push(partOf(each));
    for (const member of members) if (parts.length < limit) visit(member);
  };
  visit(found);
  return parts;
}

export function isInOneFile(parts: readonly DataPart[]): boolean {
  return parts.every(({ file }) => file === parts[0]?.file);
}

function partOf({ keys, entry: { value, span, rule } }: FoundEntry): DataPart {
  const printed = printValue(value, { maxLength: MAX_TEXT_LENGTH });
  const removal = value === null ? "!remove" : `!remove ${printed}`;
  return {
    key: keyText(keys),
    value: rule === "remove" ? removal : printed,
    file: span.file.path,
    place: locationOf(span),
  };
}

/** A removal from an array has no index, so it goes by the array's key. */
function membersOf({ keys, entry: { entries, items = [] } }: FoundEntry): FoundEntry[] {
  let index = 0;
  return [
    ...[...(entries ?? [])].map(([key, entry]) => ({ keys: [...keys, key], entry })),
    ...items.map((entry) => ({ keys: entry.rule === "remove" ? keys : [...keys, index++], entry })),
  ];
}
