import type { Step } from "../../protocol/plan.ts";
import {
  type Difference,
  differences,
  judgeGuard,
  type Observation,
  type ProbeKey,
} from "../../protocol/probe.ts";
import { observe } from "../observe.ts";
import type { StageContext } from "./context.ts";

export type Verdict =
  | { readonly kind: "permitted"; readonly changes: readonly Difference[] }
  | { readonly kind: "forbidden" }
  | { readonly kind: "unknown"; readonly reason: string };

/** Asks the guards of all these steps afresh, in one round, and gives the judge of any of them. */
export async function askGuards(
  steps: readonly Step[],
  { order, channel }: StageContext,
): Promise<(step: Step) => Verdict> {
  const probes = [...new Set(steps.flatMap(({ guards = [] }) => guards.map(({ probe }) => probe)))];
  const answers = await observe(probes, order.secrets, channel.signal);
  const observations = new Map(probes.map((probe, index) => [probe, answers[index] ?? {}]));
  return (step) => judgeStep(step, observations);
}

/** One guard that forbids is enough, even beside one that cannot be asked. */
function judgeStep({ guards = [] }: Step, observations: ReadonlyMap<ProbeKey, Observation>): Verdict {
  const changes: Difference[] = [];
  let reason: string | undefined;
  for (const guard of guards) {
    const observation = observations.get(guard.probe) ?? {};
    const verdict = judgeGuard(guard, observation);
    if (verdict === "forbids") return { kind: "forbidden" };
    if (verdict === "unknown") reason ??= `its guard cannot be asked: ${observation.error as string}`;
    else changes.push(...differences(guard.expected, observation));
  }
  return reason === undefined ? { kind: "permitted", changes } : { kind: "unknown", reason };
}
