import type { Step } from "../../protocol/plan.ts";
import {
  type Difference,
  differences,
  judgeGuard,
  type Observation,
  type ProbeKey,
} from "../../protocol/probe.ts";
import { observe } from "../observe.ts";
import { disclosedObservation } from "../sensitive/observations.ts";
import type { StageContext } from "./context.ts";

/** What all the guards of a step come to. */
export type GuardDecision =
  | { readonly verdict: "permits"; readonly changes: readonly Difference[] }
  | { readonly verdict: "forbids" }
  | { readonly verdict: "unknown"; readonly reason: string };

/** Asks the guards of all these steps again, in one round. The function that it gives decides for any one of them. */
export async function askGuards(
  steps: readonly Step[],
  context: StageContext,
): Promise<(step: Step) => GuardDecision> {
  const observations = await observeGuards(steps, context);
  return (step) => decide(step, observations);
}

export async function observeGuards(
  steps: readonly Step[],
  { request, channel, sensitive, ledger }: StageContext,
): Promise<Map<ProbeKey, Observation>> {
  const probes = [...new Set(steps.flatMap(({ guards = [] }) => guards.map(({ probe }) => probe)))];
  const answers = await observe(probes, request.secrets, async () => ledger, channel.signal);
  return new Map(
    probes.map((probe, index) => [probe, disclosedObservation(probe, answers[index] ?? {}, sensitive)]),
  );
}

/** One guard that forbids is enough, even if another cannot be asked. */
function decide({ guards = [] }: Step, observations: ReadonlyMap<ProbeKey, Observation>): GuardDecision {
  const changes: Difference[] = [];
  let reason: string | undefined;
  for (const guard of guards) {
    const observation = observations.get(guard.probe) ?? {};
    const verdict = judgeGuard(guard, observation);
    if (verdict === "forbids") return { verdict: "forbids" };
    if (verdict === "unknown") reason ??= `its guard cannot be asked: ${observation.error as string}`;
    else changes.push(...differences(guard.expected, observation));
  }
  return reason === undefined ? { verdict: "permits", changes } : { verdict: "unknown", reason };
}
