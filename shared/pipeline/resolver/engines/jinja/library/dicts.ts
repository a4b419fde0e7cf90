import { listed, quoted } from "../../../../diagnostics/wording.ts";
import { JinjaError } from "../error.ts";
import { itemOf } from "../python/access.ts";
import { contains, sortedBy } from "../python/comparison.ts";
import { entryOf, type PyFunctions, takes } from "../python/signature.ts";
import { partsOf } from "../python/text.ts";
import {
  asDict,
  asString,
  described,
  Dict,
  isTrue,
  itemsOf,
  pairsOf,
  type PyKeywords,
  type PyValue,
  Tuple,
  Undefined,
  unsuitable,
} from "../python/values.ts";
import type { JinjaWork } from "../python/work.ts";
import { flattened, keyGetter } from "./lists.ts";

export const DICT_FILTERS: PyFunctions = {
  items: takes("value", (work, value) => (value instanceof Undefined ? [] : pairsOf(asDict(value), work))),
  dictsort: takes(
    "value case_sensitive? by? reverse?",
    (work, value, exact = false, by = "key", reverse = false) => {
      if (by !== "key" && by !== "value") throw unsuitable("'key' or 'value' to sort by", by);
      return sortedBy(
        pairsOf(asDict(value), work),
        keyGetter(by === "key" ? 0n : 1n, exact, work),
        isTrue(reverse),
        work,
      );
    },
  ),
  dict2items: takes("value key_name? value_name?", (work, value, keyName = "key", valueName = "value") => {
    work.members(asDict(value).size * 8);
    return asDict(value)
      .entries(work)
      .map(
        ([key, item]) =>
          new Dict([
            [keyName, key],
            [valueName, item],
          ]),
      );
  }),
  items2dict: takes(
    "value key_name? value_name?",
    (work, value, keyName = "key", valueName = "value") =>
      new Dict(itemsOf(value, work).map((item) => [required(item, keyName), required(item, valueName)])),
  ),
  rekey_on_member: takes("data key duplicates?", (work, data, key, duplicates = "error") => {
    const rekeyed = new Dict();
    for (const item of membersOf(data, work)) {
      const name = required(item, key);
      if (rekeyed.has(name) && duplicates !== "overwrite")
        throw new JinjaError(`two items have ${described(name)} as their key`);
      rekeyed.set(name, item);
    }
    return rekeyed;
  }),
  extract: takes("item container morekeys?", (work, item, container, more = null) => {
    const keys = [item, ...(Array.isArray(more) ? itemsOf(more, work) : more === null ? [] : [more])];
    return keys.reduce((owner, key) => itemOf(owner, key, work), container);
  }),
  subelements: takes("value subelements skip_missing?", (work, value, path, skipsMissing = false) => {
    const keys = typeof path === "string" ? partsOf(path, ".", work) : itemsOf(path, work);
    return membersOf(value, work).flatMap((item) => {
      work.spend(keys.length);
      const members = keys.reduce<PyValue>((owner, key) => itemOf(owner, key, work), item);
      if (members instanceof Undefined && isTrue(skipsMissing)) return [];
      if (!Array.isArray(members)) throw unsuitable("a list of subelements", members);
      work.members(members.length * 2);
      return members.map((member) => new Tuple([item, member]));
    });
  }),
  combine,
};

function membersOf(value: PyValue, work: JinjaWork): PyValue[] {
  return value instanceof Dict ? value.entries(work).map(([, item]) => item) : itemsOf(value, work);
}

function required(item: PyValue, key: PyValue): PyValue {
  const value = asDict(item).get(key);
  if (value === undefined) throw new JinjaError(`an item has no key that is ${described(key)}`);
  return value;
}

type ListMerge = (old: PyValue[], added: PyValue[], work: JinjaWork) => PyValue[];

const LIST_MERGES: Readonly<Record<string, ListMerge>> = {
  replace: (_, added) => added,
  keep: (old) => old,
  append: (old, added) => old.concat(added),
  prepend: (old, added) => added.concat(old),
  append_rp: (old, added, work) => old.filter((item) => !contains(added, item, work)).concat(added),
  prepend_rp: (old, added, work) => added.concat(old.filter((item) => !contains(added, item, work))),
};

function combine(work: JinjaWork, terms: readonly PyValue[], keywords: PyKeywords): PyValue {
  const unknown = [...keywords.keys()].find((name) => name !== "recursive" && name !== "list_merge");
  if (unknown !== undefined) throw new JinjaError(`there is no argument ${quoted(unknown)}`);
  const name = asString(keywords.get("list_merge") ?? "replace", work);
  const mergeLists = entryOf(LIST_MERGES, name);
  if (mergeLists === undefined) throw unsuitable(listed(Object.keys(LIST_MERGES), "or"), name);
  const isRecursive = isTrue(keywords.get("recursive") ?? false);

  const merge = (low: Dict, high: Dict): Dict => {
    const merged = low.copy(work);
    for (const [key, added] of high.entries(work)) {
      const old = merged.get(key);
      if (isRecursive && old instanceof Dict && added instanceof Dict)
        merged.set(
          key,
          work.nested(() => merge(old, added)),
        );
      else if (Array.isArray(old) && Array.isArray(added))
        merged.set(key, mergeLists(itemsOf(old, work), itemsOf(added, work), work));
      else merged.set(key, added);
    }
    return merged;
  };
  const dicts = flattened([...terms], 1, true, work).map(asDict);
  return dicts.length === 0 ? new Dict() : dicts.reduceRight((high, low) => merge(low, high));
}
