import { isDeepStrictEqual } from "node:util";
import type { Diagnostic } from "./diagnostic.ts";
import type { Plan, Step } from "./plan.ts";

export const RECORDING_FORMAT = "mosa-replay";
export const RECORDING_VERSION = 1;

/** How an evaluation ended: with a plan, or with the policy's errors. */
export type Conclusion = { readonly plan: Plan } | { readonly diagnostics: readonly Diagnostic[] };

/** A line for each difference between a run's conclusion and its replay's. None means that they are identical. */
export function conclusionDifferences(recorded: Conclusion, replayed: Conclusion): string[] {
  // What was recorded has been through JSON, which drops the keys that hold undefined.
  const now = JSON.parse(JSON.stringify(replayed)) as Conclusion;
  if (isDeepStrictEqual(recorded, now)) return [];
  if (!("plan" in now)) {
    return [
      "plan" in recorded ? "The run had a plan, and now there are errors." : "The errors are different.",
    ];
  }
  if (!("plan" in recorded)) return ["The run failed in evaluation, and now there is a plan."];
  const lines = stepDifferences(stepsByName(recorded.plan), stepsByName(now.plan));
  return lines.length > 0 ? lines : ["The same steps have another order, or other places in the policy."];
}

function stepsByName({ stages }: Plan): Map<string, Step> {
  return new Map(stages.flatMap((stage) => stage.steps).map((step) => [step.name, step]));
}

function stepDifferences(then: ReadonlyMap<string, Step>, now: ReadonlyMap<string, Step>): string[] {
  return [...new Set([...then.keys(), ...now.keys()])].flatMap((name) => {
    const [before, after] = [then.get(name), now.get(name)];
    if (before === undefined) return [`New step: ${name}`];
    if (after === undefined) return [`Step no longer planned: ${name}`];
    const fields = (Object.keys({ ...before, ...after }) as (keyof Step)[]).filter(
      (field) => field !== "origin" && field !== "waitsAt" && !isDeepStrictEqual(before[field], after[field]),
    );
    return fields.length > 0 ? [`Step differs in ${fields.join(", ")}: ${name}`] : [];
  });
}
