import type { Secrets } from "./content.ts";
import type { ExecuteRequest } from "./host.ts";
import type { Step } from "./plan.ts";
import type { ProbeKey } from "./probe.ts";
import type { PartId, RunState, Task } from "./run.ts";

export const AGENT_PROTOCOL = 1;

export const ENROL_PATH = "/v1/agent/enrol";
export const CONNECT_PATH = "/v1/agent/connect";
export const CONTENT_PATH = "/v1/agent/content";

/** WebSocket close codes. */
export const CLOSE = { goingAway: 1001, invalid: 4400, superseded: 4409, unsupported: 4426 } as const;

/** A reply repeats its request's `key`. The same key means the same request, which is carried out once. */
export interface ObserveRequest {
  readonly type: "observe";
  readonly key: string;
  readonly run: string;
  /** Left out when they are those of the last such request on this connection. */
  readonly probes?: readonly ProbeKey[];
  /** The id of the observations that the server holds. If the new ones have the same id, the reply holds only that. */
  readonly stored?: PartId;
  /** The same for the summary of the ledger. */
  readonly storedLedger?: PartId;
  readonly secrets: Secrets;
}

export interface StageRequest {
  readonly type: "stage";
  readonly key: string;
  readonly run: string;
  /** What to execute. The key's spelling is part of the protocol. */
  readonly order: ExecuteRequest;
  readonly delayMs: number;
  /** Stop what is running, start nothing more, and report. */
  readonly cancelled: boolean;
}

/** Asks what these steps would do to the content of files. Nothing is executed. */
export interface DiffRequest {
  readonly type: "diff";
  readonly key: string;
  readonly run: string;
  readonly steps: readonly Step[];
  /** For redaction. */
  readonly secrets: Secrets;
}

/** An agent ignores types and keys that it does not know, so that controllers can be upgraded first. */
export type ControllerMessage =
  | { readonly type: "welcome"; readonly heartbeatMs: number }
  | ObserveRequest
  | StageRequest
  | DiffRequest
  /** `state` and `kind` are left out when the run is no longer stored. */
  | { readonly type: "end"; readonly run: string; readonly state?: RunState; readonly kind?: Task["kind"] };

/** The compiler checks that none is missing. */
export const CONTROLLER_MESSAGE_TYPES: readonly string[] = Object.keys({
  welcome: true,
  observe: true,
  stage: true,
  diff: true,
  end: true,
} satisfies Record<ControllerMessage["type"], true>);

/** A credential names its node, so that checking it takes one look-up. */
export function nodeCredential(node: string, secret: string): string {
  return `node.${secret}.${node}`;
}

export function nodeOfCredential(credential: string): string | undefined {
  return /^node\.[^.]+\.(.+)$/.exec(credential)?.[1];
}
