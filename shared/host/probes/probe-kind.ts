import type { Json } from "../../protocol/json.ts";
import type { Observation } from "../../protocol/probe.ts";

/** Lives for one round of observing, so nothing in it is ever stale. */
export interface ProbeContext {
  /** Calls `read` once in the round, however many probes ask. The function itself is the key. */
  once<T>(read: (context: ProbeContext) => T): T;
}

/** Observes a subject and changes nothing. What it throws becomes an `error` observation. */
export type ProbeKind = (subject: Json, context: ProbeContext) => Observation | Promise<Observation>;

export type ProbeKinds = Readonly<Record<string, ProbeKind>>;
