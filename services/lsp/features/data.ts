import { outcomeOf } from "../../../shared/pipeline/diagnostics/error.ts";
import type { DataEntry } from "../../../shared/pipeline/resolver/data/entry.ts";
import type { CompiledPolicy } from "../../../shared/pipeline/resolver/policy/compiled-policy.ts";

/** What each data file has at a key, whichever node it is for, most specific first. A file with errors has nothing. */
export function entriesAt({ data }: CompiledPolicy, keys: readonly string[]): DataEntry[] {
  const roots = data.layers.flatMap((layer) =>
    data.reachableBy(layer).map((path) => {
      const read = outcomeOf(() => data.read(path, layer.span));
      return read.ok ? read.value?.root : undefined;
    }),
  );
  return [...new Set(roots)].flatMap(
    (root) => keys.reduce((entry, key) => entry?.entries?.get(key), root) ?? [],
  );
}
