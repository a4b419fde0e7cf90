import type { VNode } from "preact";
import type { RolloutCounts, RolloutSummary } from "../../../shared/protocol/api/rollouts.ts";
import { labelOf, LOOKS, type State } from "../parts/looks.ts";
import { Status } from "../parts/state.tsx";
import { number } from "../parts/words.ts";

const SHARES: readonly (readonly [keyof RolloutCounts, State])[] = [
  ["changed", "changed"],
  ["unchanged", "unchanged"],
  ["failed", "failed"],
  ["unreachable", "unreachable"],
  ["skipped", "skipped"],
  ["active", "running"],
  ["pending", "pending"],
];

function sharesOf(counts: RolloutCounts): { state: State; count: number }[] {
  return SHARES.map(([key, state]) => ({ state, count: counts[key] })).filter(({ count }) => count > 0);
}

export function ProgressBar({ counts }: { readonly counts: RolloutCounts }): VNode {
  const shares = sharesOf(counts);
  const words = shares.map(({ state, count }) => `${number(count)} ${labelOf(state)}`).join(", ");
  return (
    <span class="bar" role="img" aria-label={words} title={words}>
      {shares.map(({ state, count }) => (
        <span key={state} class={`${LOOKS[state].tone} ${state}`} style={{ flexGrow: count }} />
      ))}
    </span>
  );
}

export function ProgressLegend({ counts }: { readonly counts: RolloutCounts }): VNode {
  return (
    <p class="legend">
      {sharesOf(counts).map(({ state, count }) => (
        <Status key={state} state={state}>
          <b>{number(count)}</b> {labelOf(state)}
        </Status>
      ))}
    </p>
  );
}

export function stateInWords({ state, rollback }: RolloutSummary): string {
  return state === "running" && rollback ? "rolling back" : labelOf(state);
}
