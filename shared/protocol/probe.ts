import type { SecretText } from "./content.ts";
import { canonicalJson, type Json, type JsonObject, ownValue } from "./json.ts";

/** A question about a host, as `KIND:SUBJECT` or, when the subject is no string, `KIND=JSON`. */
export type ProbeKey = string;

export interface Probe {
  readonly kind: string;
  readonly subject: Json;
}

/**
 * The answer to a probe: the subject's fields, with `content` as a hash.
 * `sensitive` lists the fields that must not be shown. A probe that could not be answered has only `error`, a message.
 */
export type Observation = JsonObject;

/**
 * The subject of kind `sealed`, which wraps a probe that holds a secret. The agent fills the secret in,
 * compares, and answers `{ holds: boolean }`. An expected `content` is still text here, not yet a hash.
 * Of a file that differs, today's agents add `sameContent`, and as `fields` what they saw of the rest.
 */
export type SealedSubject = {
  readonly kind: string;
  readonly subject: Json | SecretText;
  readonly expected: JsonObject;
};

export interface Guard {
  readonly probe: ProbeKey;
  readonly expected: JsonObject;
  /** `unless` (and `creates`) permit the step when the observation differs; `onlyif`, when it matches. */
  readonly mode: "unless" | "onlyif";
}

export interface Difference {
  readonly field: string;
  readonly from: Json;
  readonly to: Json;
}

export type GuardVerdict = "permits" | "forbids" | "unknown";

export function probeKey(kind: string, subject: Json): ProbeKey {
  return typeof subject === "string" ? `${kind}:${subject}` : `${kind}=${canonicalJson(subject)}`;
}

export function parseProbeKey(key: ProbeKey): Probe {
  const split = key.search(/[:=]/);
  const subject = key.slice(split + 1);
  return { kind: key.slice(0, split), subject: key[split] === ":" ? subject : (JSON.parse(subject) as Json) };
}

export const HIDDEN = "(sensitive)";

/** The expected fields that an observation contradicts. A field that it lacks reads as null. */
export function differences(expected: JsonObject, observation: Observation): Difference[] {
  return Object.entries(expected)
    .filter(([field, to]) => !holds(observation, field, to))
    .map(([field, to]) => ({ field, from: shownField(observation, field), to }));
}

function shownField(observation: Observation, field: string): Json {
  const { sensitive } = observation;
  return Array.isArray(sensitive) && sensitive.includes(field)
    ? HIDDEN
    : (ownValue(observation, field) ?? null);
}

function holds(observation: Observation, field: string, to: Json): boolean {
  const from = ownValue(observation, field) ?? null;
  return from === to || (typeof to === "object" && canonicalJson(from) === canonicalJson(to));
}

/** Allocates nothing, since it runs for every guard of every node. */
function holdsAll(observation: Observation, expected: JsonObject): boolean {
  for (const field in expected) if (!holds(observation, field, expected[field] ?? null)) return false;
  return true;
}

/** The one rule that both the reducer and the executor judge a guard by. */
export function judgeGuard(guard: Guard, observation: Observation | undefined): GuardVerdict {
  if (observation === undefined || "error" in observation) return "unknown";
  return holdsAll(observation, guard.expected) === (guard.mode === "onlyif") ? "permits" : "forbids";
}

/** A sensitive step does not show even a hash of its content: a short secret could be guessed from one. */
export function shownChanges(changes: readonly Difference[], sensitive = false): readonly Difference[] {
  if (!sensitive) return changes;
  return changes.map((change) =>
    change.field === "content" ? { field: "content", from: change.from && HIDDEN, to: HIDDEN } : change,
  );
}
