import type { RedisAddress } from "../../shared/store/redis/address.ts";
import type { ListenAddress } from "./http/listen.ts";
import type { TransportSettings } from "./tls/transport.ts";

export interface ControllerSettings {
  readonly redis: RedisAddress;
  readonly dataDirectory: string;
  readonly listen: ListenAddress;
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
  /** How long a revision is kept after the last rollout to or from it. */
  readonly keepRevisionsMs: number;
  readonly collectEveryMs: number;
  readonly publicMetrics: boolean;
  /** Where halted and finished rollouts are posted. */
  readonly webhook?: string;
  /** The one name that Chef clients may give in `/organizations/NAME`. */
  readonly chefOrganization: string;
  /** The largest node that may be written. */
  readonly nodeBodyBytes: number;
}
