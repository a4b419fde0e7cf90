import type { Environment } from "../environment.ts";
import type { Webhook } from "../webhook.ts";

export type UpgradePath = "same Redis" | "same data directory" | "restored backup";

export const IN_PLACE: UpgradePath[] = ["same Redis", "same data directory"];

export const PATHS: UpgradePath[] = [...IN_PLACE, "restored backup"];

export interface Setting {
  path: UpgradePath;
  webhook: Webhook;
  /** Of today's server. By default it gives no agent up. */
  patience?: string;
}

/** Something that a release leaves behind, and what today's build must make of it. */
export interface Scenario {
  title: string;
  /** Its own, so that all scenarios can share a server. */
  environment: string;
  /**
   * Whether the API must answer as it did before the upgrade. `in place` leaves a restore out, which ends runs,
   * pauses rollouts and forgets absent agents. `never` is for work that goes on as soon as the server is back.
   */
  sameAnswers: "always" | "in place" | "never";
  /** By default, all. */
  paths?: UpgradePath[];
  /** Runs against the release's server. */
  prepare(environment: Environment, setting: Setting): Promise<Continuation>;
}

export interface Continuation {
  /** Runs once all scenarios are prepared, for work that does not wait. It still has a worker. */
  beforeWorkerStops?(): Promise<unknown>;
  /** Runs just before the release's controller stops. */
  beforeControllerStops?(): Promise<unknown>;
  /** Runs against today's server. */
  check(): Promise<unknown>;
}
