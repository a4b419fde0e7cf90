import type { Json } from "../../protocol/json.ts";
import type { Observation } from "../../protocol/probe.ts";
import type { Reader } from "./readers.ts";

/** Lives for one round of observing, so nothing in it is ever stale. */
export interface ProbeContext {
  /** Aborts when the run is cancelled. */
  readonly signal: AbortSignal | undefined;
  /** Calls `read` once in the round, however many probes ask. The function itself is the key. */
  once<T>(read: (context: ProbeContext) => T): T;
  /** Calls `cleanUp` when the round ends. */
  defer(cleanUp: () => void): void;
}

/** Observes a subject and changes nothing. What it throws becomes an `error` observation. */
export type Observer<Subject = Json, Result = Observation> = (
  subject: Subject,
  context: ProbeContext,
) => Result | Promise<Result>;

export interface ProbeDescriptor {
  readonly kind: string;
  readonly fields: readonly string[];
  /** Gives an observer that validates its subject first. */
  load(): Promise<Observer>;
}

interface ProbeSpec<Subject, Field extends string, Result> {
  /** The first argument of `probe()`. */
  readonly kind: string;
  readonly subject: Reader<Subject>;
  /** What a policy may expect. Agents report them, so they may be added to, and never renamed or removed. */
  readonly fields: readonly Field[];
  /** Imports the observer, which only a host that is asked this kind of probe needs. */
  readonly load: () => Promise<Observer<Subject, Result>>;
}

/** The keys of every member of a union. */
type KeyOfAny<T> = T extends unknown ? keyof T : never;

/** Makes a spec fail to compile, naming the fields, unless its observer returns exactly those that it declares. */
type SameFields<Declared, Returned> = [Returned] extends [Declared]
  ? [Declared] extends [Returned]
    ? unknown
    : { readonly neverObserved: Exclude<Declared, Returned> }
  : { readonly undeclared: Exclude<Returned, Declared> };

export function defineProbe<
  Subject,
  Field extends string,
  Result extends { [Key in keyof Result]: Json | undefined },
>(spec: ProbeSpec<Subject, Field, Result> & NoInfer<SameFields<Field, KeyOfAny<Result>>>): ProbeDescriptor {
  return {
    kind: spec.kind,
    fields: spec.fields,
    async load() {
      const observe = (await spec.load()) as Observer<Subject>;
      return (subject, context) => observe(spec.subject(subject, "the subject"), context);
    },
  };
}
