import type { Log } from "../../shared/service/log.ts";
import type { ListParts } from "../../shared/store/records/list-parts.ts";
import type { Store } from "../../shared/store/store.ts";
import type { WorkerMetrics } from "./metrics.ts";
import type { Programs } from "./programs.ts";
import type { FindPeers } from "./resolving.ts";

export interface WorkerContext {
  readonly log: Log;
  readonly store: Store;
  readonly metrics: WorkerMetrics;
  readonly lists: ListParts;
  readonly programs: Programs;
  readonly findPeers: FindPeers;
}
