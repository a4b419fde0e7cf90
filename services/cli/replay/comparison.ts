import { type Paint, plainLine } from "../support/output.ts";

export interface Comparison {
  readonly run: string;
  readonly node: string;
  readonly planned: boolean;
  readonly differences: readonly string[];
}

export function renderComparison({ run, node, planned, differences }: Comparison, paint: Paint): string {
  const which = plainLine(`run ${run} on ${node}`);
  if (differences.length === 0)
    return `${paint("green", `The same ${planned ? "plan" : "errors"}`)} as ${which}.`;
  const lines = differences.map((difference) => `  ${plainLine(difference)}`);
  return [`${paint("yellow", "Not the same")} as ${which}:`, ...lines].join("\n");
}
