import type { GraphStep, RunGraph } from "../../../shared/protocol/api/dashboard.ts";
import type { RunView, StepView } from "../../../shared/protocol/api/runs.ts";
import type { Gate } from "../../../shared/protocol/plan.ts";
import { RUN_KINDS } from "../../../shared/protocol/run-kinds.ts";
import type { State } from "../components/state-styles.ts";

/** A planned step, with its state. */
export interface ShownStep extends GraphStep {
  readonly state: State;
  readonly result: StepView | undefined;
}

export type Stages = readonly (readonly ShownStep[])[];

export function stagesOf(run: RunView, { stages }: RunGraph): Stages {
  const kind = RUN_KINDS[run.kind];
  const results = new Map(run.steps.map((step) => [step.name, step]));
  // Stages are reported whole, so the current one is the first without results.
  const current = stages.findIndex((steps) => steps.some(({ name }) => !results.has(name)));
  const unreported = (index: number): State => {
    if (!kind.executesPlan) return "planned";
    if (run.endedAt !== null) return "skipped";
    return index === current && run.state === "applying" ? "running" : "pending";
  };
  return stages.map((steps, index) =>
    steps.map((step) => {
      const result = results.get(step.name);
      const state = result?.state ?? unreported(index);
      return { ...step, result, state: state === "changed" ? kind.changedMeans : state };
    }),
  );
}

const RELEVANCE: readonly State[] = ["failed", "interrupted", "running", "changed"];

/** Failed, running and changed steps come first. */
export function byRelevance(steps: readonly ShownStep[]): ShownStep[] {
  const rank = ({ state }: ShownStep): number =>
    RELEVANCE.includes(state) ? RELEVANCE.indexOf(state) : RELEVANCE.length;
  return steps.toSorted((a, b) => rank(a) - rank(b));
}

/** For each gate, those of these steps that it waits for, also through the gates before it. */
export function awaitedAtGates(gates: readonly Gate[], among: ReadonlySet<string>): string[][] {
  const awaited: string[][] = [];
  for (const gate of gates) {
    const own = gate.steps.filter((name) => among.has(name));
    awaited.push([...new Set([...own, ...gate.gates.flatMap((earlier) => awaited[earlier] ?? [])])]);
  }
  return awaited;
}
