import type { Json } from "./json.ts";
import type { Origin, VerifyMode } from "./plan.ts";
import {
  type Difference,
  differences,
  type Guard,
  judgeGuard,
  type Observation,
  parseProbeKey,
  type ProbeKey,
  shownChanges,
} from "./probe.ts";
import type { StepResult } from "./step-result.ts";

// An exec is as declared when its guards no longer permit it. The executor asks that after each step, and the pipeline
// after the last stage.

/** Why an exec does not count as being as declared. */
export interface Mismatch {
  readonly reason: string;
  /** Empty if a guard could not be asked, or if only an `onlyif` still permits it. */
  readonly changes: readonly Difference[];
  /** A guard could not be asked, so it may be as declared after all. */
  readonly unknown?: true;
}

/** An exec that is not as declared after a run's last stage. */
export interface Drift extends Mismatch {
  readonly name: string;
  readonly origin: Origin;
  readonly verify: VerifyMode;
}

export const DRIFT_HEADING = "Not as declared after the last stage";
export const UNVERIFIED = "The run ended before the node could be verified.";

const MAX_VALUE_LENGTH = 200;

/** The probes whose fields would tell a reader nothing. */
const OPAQUE_PROBES: ReadonlyMap<string, string> = new Map([
  ["command", "its unless command still fails"],
  ["sealed", "a guard that involves a secret does not hold"],
]);

/** Undefined if a guard forbids the exec. */
export function findMismatch(
  guards: readonly Guard[],
  observations: ReadonlyMap<ProbeKey, Observation>,
  sensitive = false,
): Mismatch | undefined {
  if (guards.some((guard) => judgeGuard(guard, observations.get(guard.probe)) === "forbids"))
    return undefined;
  const changes: Difference[] = [];
  const reasons: string[] = [];
  for (const { probe, expected, mode } of guards) {
    const observation = observations.get(probe) ?? { error: "there was no answer" };
    if ("error" in observation)
      return { reason: `its guard cannot be asked: ${shown(observation.error)}`, changes: [], unknown: true };
    if (mode === "onlyif") continue;
    const found = shownChanges(differences(expected, observation), sensitive);
    changes.push(...found);
    reasons.push(describe(probe, found, sensitive));
  }
  return { reason: reasons.join("; ") || "its onlyif still holds", changes };
}

/** The drift that a step's own failure, or its being skipped, does not already tell of. */
export function driftBeyond(steps: readonly StepResult[], drift: readonly Drift[]): Drift[] {
  const unfinished = steps.filter(({ state }) => state !== "changed" && state !== "unchanged");
  const names = new Set(unfinished.map(({ name }) => name));
  return drift.filter(({ name }) => !names.has(name));
}

function describe(probe: ProbeKey, changes: readonly Difference[], sensitive: boolean): string {
  const { kind, subject } = parseProbeKey(probe);
  const opaque = OPAQUE_PROBES.get(kind);
  if (opaque !== undefined) return opaque;
  const fields = changes.map(({ field, from, to }) =>
    sensitive && field === "content" ? "content differs" : `${field} is ${shown(from)}, not ${shown(to)}`,
  );
  return `${typeof subject === "string" && subject !== "" ? `${subject}: ` : ""}${fields.join("; ")}`;
}

function shown(value: Json | undefined): string {
  if (value === null || value === undefined) return "(none)";
  const text = typeof value === "string" && value !== "" ? value : JSON.stringify(value);
  if (/^[0-9a-f]{64}$/.test(text)) return `sha256:${text.slice(0, 12)}`;
  return text.length > MAX_VALUE_LENGTH ? `${text.slice(0, MAX_VALUE_LENGTH)}…` : text;
}
