import { LRUCache } from "lru-cache";
import { compilePolicy } from "../../shared/pipeline/compile.ts";
import type { Program } from "../../shared/pipeline/evaluation.ts";
import type { Outcome } from "../../shared/protocol/diagnostic.ts";
import type { Hash } from "../../shared/protocol/hash.ts";
import type { ContentStore } from "../../shared/store/content.ts";
import { readPolicy, readRevision } from "../../shared/store/records/revisions.ts";
import type { Store } from "../../shared/store/store.ts";
import type { WorkerMetrics } from "./metrics.ts";

export interface CompiledRevision {
  readonly program: Outcome<Program>;
  /** The content that the revision's own files hold. */
  readonly fileHashes: ReadonlySet<Hash>;
  readonly reach?: readonly string[];
}

export type Programs = (revision: Hash) => Promise<CompiledRevision>;

/** A revision's id is the hash of its content, so this cache can change no result. */
export function cachedPrograms(store: Store, content: ContentStore, metrics: WorkerMetrics): Programs {
  const cache = new LRUCache<Hash, CompiledRevision>({
    max: 16,
    ignoreFetchAbort: true,
    fetchMethod: async (id) => {
      const revision = await readRevision(store, id);
      const policy = await readPolicy(content, revision);
      const program = await metrics.compile(() => compilePolicy(policy));
      return { program, fileHashes: new Set(Object.values(revision.files)), reach: revision.reach };
    },
  });
  return (revision) => cache.forceFetch(revision);
}
