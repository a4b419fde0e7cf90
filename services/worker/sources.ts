import type { ContentStore } from "../../shared/store/content.ts";
import type { PartCache } from "../../shared/store/records/part-cache.ts";
import type { Programs } from "./programs.ts";
import type { FindPeers } from "./resolving.ts";

/** Where an evaluation's inputs come from. Each is immutable, or is stored with the outcome. */
export interface EvaluationSources {
  readonly content: ContentStore;
  readonly partCache: PartCache;
  readonly programs: Programs;
  readonly findPeers: FindPeers;
}
