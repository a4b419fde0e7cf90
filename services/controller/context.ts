import type { Queue } from "bullmq";
import type { Configuration } from "../../shared/protocol/nodes/configuration.ts";
import type { Log } from "../../shared/service/log.ts";
import type { RedisAddress } from "../../shared/store/redis/address.ts";
import type { Doorbell } from "../../shared/store/doorbell.ts";
import type { LiveView } from "../../shared/store/live-view.ts";
import type { Store } from "../../shared/store/store.ts";
import type { FloodControl } from "./agents/flood-control.ts";
import type { Census } from "./metrics/census.ts";
import type { Metrics } from "./metrics/metrics.ts";
import type { Presence } from "./presence.ts";
import type { Transport, TransportSettings } from "./tls/transport.ts";

export interface ControllerSettings {
  readonly redis: RedisAddress;
  readonly dataDirectory: string;
  readonly listen: { readonly host: string; readonly port: number };
  readonly transport: TransportSettings;
  readonly heartbeatMs: number;
  /** How long a run waits for an absent agent before it ends as `unreachable`. */
  readonly patienceMs: number;
  /** Whether a node may change its own run list, tags, environment and class parameters. */
  readonly allowNodeEdits: boolean;
  /** How long a run's or a drift check's finding counts as current. */
  readonly staleAfterMs: number;
  /** How many of each node's runs retention keeps. */
  readonly keepRuns: number;
  readonly collectEveryMs: number;
  readonly publicMetrics: boolean;
  /** The URL that is told of halted and finished rollouts. */
  readonly webhook?: string;
  /** The one name that Chef clients may give in `/organizations/NAME`. */
  readonly chefOrganization: string;
  /** The largest node that may be written. */
  readonly nodeBodyBytes: number;
}

/** What every part of a controller works with. */
export interface Context {
  readonly settings: ControllerSettings;
  readonly log: Log;
  readonly store: Store;
  readonly doorbell: Doorbell;
  readonly queue: Queue;
  readonly previewQueue: Queue;
  readonly configurations: LiveView<Configuration>;
  readonly presence: Presence;
  readonly transport: Transport;
  readonly floodControl: FloodControl;
  readonly census: Census;
  readonly metrics: Metrics;
}
