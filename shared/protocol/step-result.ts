import type { JsonObject } from "./json.ts";
import type { Difference } from "./probe.ts";

export const STEP_STATES = ["changed", "unchanged", "failed", "skipped", "interrupted"] as const;
export type StepState = (typeof STEP_STATES)[number];

export interface StepResult {
  readonly name: string;
  readonly state: StepState;
  /** Null when no process ran to its end. */
  readonly exit: number | null;
  /** Stdout and stderr, interleaved. Of long output, only the head and the tail. */
  readonly output: string;
  readonly durationMs: number;
  /** Why it failed, was skipped or was interrupted. */
  readonly reason?: string;
  /** It succeeded, but its guards say that it is still needed. */
  readonly warning?: string;
  /** What its guards found to differ just before it started. */
  readonly changes?: readonly Difference[];
  /** A unified diff of the content that it wrote. */
  readonly diff?: string;
  /** The JSON merge patch that it wrote to the file named by `MOSA_NODE_PATCH`. */
  readonly patch?: JsonObject;
}
